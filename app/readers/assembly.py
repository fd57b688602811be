"""The last step of every reader: the rules that hold whatever the format."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from app.errors import BadInput
from app.readers.features import SUMMARY, Features, features_of
from app.readers.request import Expression, Request, Values
from app.readers.words import is_missing, listed, quoted, repeated, tidy


def assemble(
    kind: str,
    samples: Sequence[str],
    feature_names: pa.Array,
    values: Values,
    request: Request,
    attributes: Mapping[str, Sequence[str]] | None = None,
) -> Expression:
    """`values` is samples x features, and is reused. `attributes` are columns, a cell to a sample."""
    features = features_of(feature_names)
    request.notes.extend(features.notes)
    if not features.names:
        raise BadInput("it names no genes; give a column of gene symbols or identifiers")
    values = _compacted(values, features)
    kept = _kept_samples(samples, values, request)
    if len(kept) < len(samples):
        for row, source in enumerate(kept):
            values[row] = values[source]
        values = values[: len(kept)]
    names = tuple(samples[row] for row in kept)
    _settle_infinities(names, features.names, values, request)
    described = {
        samples[row]: {
            name: cell
            for name, cells in (attributes or {}).items()
            if not is_missing(cell := tidy(cells[row]))
        }
        for row in kept
    }
    return Expression(names, features.names, values, described, kind, tuple(request.notes))


def _compacted(values: Values, features: Features) -> Values:
    """Drops and merges features within the matrix's own memory."""
    if features.kept is None:
        return values
    later, owners = features.repeats
    result = values.reshape(-1)[: len(values) * len(features.kept)].reshape(len(values), -1)
    for row, source in enumerate(values):
        merged = source[features.kept]
        np.fmax.at(merged, owners, source[later])
        result[row] = merged
    return result


def _kept_samples(samples: Sequence[str], values: Values, request: Request) -> list[int]:
    measured = ~np.isnan(np.fmax.reduce(values, axis=1))
    if not measured.any():
        raise BadInput("it has no values: every cell is empty or marked as missing")
    if empty := [name for name, has_values in zip(samples, measured, strict=True) if name and not has_values]:
        request.notes.append(f"Samples without any value were left out: {listed(empty)}.")
    summaries = [name for name in samples if SUMMARY.fullmatch(name)] if len(samples) > 1 else []
    if summaries:
        request.notes.append(f"Summaries are not samples, and were left out: {listed(summaries)}.")
    kept = [row for row, name in enumerate(samples) if measured[row] and name not in summaries]
    if not kept:
        raise BadInput("it holds only summaries; give each sample's own values")
    if unnamed := [row for row in kept if not samples[row]]:
        raise BadInput(
            f"sample number {unnamed[0] + 1} has values but no name; name it or remove it, or if "
            "commas within numbers have split them, separate the cells by tabs or semicolons"
        )
    if twice := repeated(samples[row] for row in kept):
        raise BadInput(f"it has duplicate sample names: {listed(twice)}; give each sample its own name")
    return kept


def _settle_infinities(
    samples: Sequence[str], features: Sequence[str], values: Values, request: Request
) -> None:
    """-Inf is the logarithm of a count of 0: the gene was measured, and is lower than every other."""
    for row in np.flatnonzero(np.fmax.reduce(values, axis=1) == np.inf).tolist():
        feature = features[int(np.argmax(values[row] == np.inf))]
        raise BadInput(
            f"the value of {quoted(feature)} in {quoted(samples[row])} is infinite or too large; "
            "correct it or leave it empty"
        )
    rows = np.flatnonzero(np.fmin.reduce(values, axis=1) == -np.inf).tolist()
    for row in rows:
        sample = values[row]
        sample[sample == -np.inf] = sample[np.isfinite(sample)].min(initial=0) - 1
    if rows:
        request.notes.append(
            "-Inf was read as the logarithm of 0, and set just below the sample's other values."
        )
