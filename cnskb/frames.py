"""The application's answers as DataFrames."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import fields

import pandas as pd

from analytics.diagnosis.results import Diagnosis
from analytics.evaluation.performance import Evaluation
from app.tables import as_record


def with_notes(frame: pd.DataFrame, notes: Iterable[str]) -> pd.DataFrame:
    """They are logged too, since they may tell of samples or genes that were left out."""
    frame.attrs["notes"] = list(dict.fromkeys(notes))
    for note in frame.attrs["notes"]:
        log_note(note)
    return frame


def log_note(note: str) -> None:
    logging.getLogger("cnskb").warning("Note: %s", note)


def of_items(items: Iterable[object], kind: type | None = None) -> pd.DataFrame:
    """With the columns of REST's TSV. If there is no item, the dataclass `kind` gives them."""
    if (records := list(map(as_record, items))) or not kind:
        return pd.DataFrame(records)
    return pd.DataFrame(columns=[one.metadata.get("serialization_alias", one.name) for one in fields(kind)])


def of_diagnoses(diagnoses: Sequence[Diagnosis]) -> pd.DataFrame:
    return pd.DataFrame(map(_row, diagnoses), pd.Index([one.sample for one in diagnoses], name="sample"))


def of_evaluation(evaluation: Evaluation) -> pd.DataFrame:
    """A row for each of its single figures, with the interval where there is one."""
    figures = vars(evaluation)
    rows = {
        name: (value, *(figures.get(f"{name}_interval") or (None, None)))
        for name, value in figures.items()
        if isinstance(value, int | float | None) and not name.endswith("_interval")
    }
    frame = pd.DataFrame(rows.values(), pd.Index(rows, name="measure"), ["value", "low", "high"], float)
    frame.attrs["protocol"] = evaluation.protocol
    return frame


def of_classes(evaluation: Evaluation) -> pd.DataFrame:
    """The calls of every class, and at the top level the measures of `best` too."""
    rows: dict[str, dict[str, object]] = {}
    for label, measures in (*evaluation.calls.items(), *evaluation.per_class.items()):
        row = rows.setdefault(label, {})
        for name, value in vars(measures).items():
            if name.endswith("_interval"):
                row[name.replace("interval", "low")], row[name.replace("interval", "high")] = value
            elif name != "roc":
                row[name] = value
    return pd.DataFrame(rows.values(), pd.Index(rows, name="class"))


def _row(one: Diagnosis) -> dict[str, object]:
    last = one.last_called()
    return {
        "call": one.call,
        "diagnosis": one.diagnosis,
        "probability": last.probabilities.get(last.best or "", float("nan")),
        "reason": one.reason,
        "refusal": one.refusal,
        "best": one.best,
        "path": " > ".join(one.path),
        "why_no_further": one.levels()[-1].reason if one.call else None,
        "resembles": one.resembles,
        "important_genes": ", ".join(map(str, last.important_genes)),
        **{f"subtasks.{other.task}": other.call for other in one.subtasks if not other.level},
        **{f"second_opinions.{other.classifier}": other.best for other in one.second_opinions},
        **({"duplicate_of": one.duplicate_of.sample} if one.duplicate_of else {}),
        **({"id": one.id} if one.id else {}),
        "model_version": one.model_version,
    }
