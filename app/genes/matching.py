"""Another platform's measurements, laid out in a reference's columns."""

from collections import deque
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from analytics.types import Indices, Matrix
from app.genes.catalogue import Catalogue
from app.genes.identifiers import symbol_keys, without_gene

_PLATFORMS_KEPT = 32
_Rounds = list[tuple[Indices, Indices]]


class Matcher:
    """A reference feature takes the feature of its own name, else of its gene's symbol, else of its gene.

    Of several it takes the highest, which unlike their mean is the same however the values were scaled.
    """

    def __init__(self, reference: Sequence[str], catalogue: Catalogue) -> None:
        self._names = tuple(reference)
        self._genes = catalogue.resolve(reference)
        self._catalogue = catalogue
        # Not a dict: it would hash all the names on every call.
        self._recent: deque[tuple[tuple[str, ...], _Rounds]] = deque(maxlen=_PLATFORMS_KEPT)

    def align(self, features: Sequence[str], values: Matrix) -> Matrix:
        """Samples x the reference's columns, NaN where the platform lacks the gene."""
        aligned = np.full((len(values), len(self._names)), np.nan, np.result_type(values, np.float32))
        for turn, (columns, sources) in enumerate(self._rounds(tuple(features))):
            for row, sample in zip(aligned, values, strict=True):  # a row stays in the processor's cache
                row[columns] = np.fmax(row[columns], sample[sources]) if turn else sample[sources]
        return aligned

    def _rounds(self, features: tuple[str, ...]) -> _Rounds:
        for seen, rounds in tuple(self._recent):
            if seen is features or seen == features:
                return rounds
        self._recent.appendleft((features, rounds := self._match(features)))
        return rounds

    def _match(self, features: tuple[str, ...]) -> _Rounds:
        """Reference columns with their first sources, then those with a second source, and so on."""
        keys, genes = symbol_keys(features), self._catalogue.resolve(features)
        columns = sources = np.empty(0, np.intp)
        for wanted, offered in (
            (self._names, features),
            (_spellings(self._names), _spellings(features)),
            (self._genes, list(map(self._catalogue.identifiers.official.get, keys))),
            (self._genes, genes),
        ):
            found, at = _equal_pairs(wanted, offered)
            is_new = ~np.isin(found, columns)
            columns, sources = np.append(columns, found[is_new]), np.append(sources, at[is_new])
        rounds: _Rounds = []
        while len(columns):
            distinct, first = np.unique(columns, return_index=True)
            rounds.append((distinct, sources[first]))
            columns, sources = np.delete(columns, first), np.delete(sources, first)
        return rounds


def _spellings(features: Sequence[str]) -> list[str]:
    return symbol_keys(list(map(without_gene, features)))


def _equal_pairs(left: Sequence[str | None], right: Sequence[str | None]) -> tuple[Indices, Indices]:
    """The places in `left` and in `right` of every pair of equal names. None equals nothing."""
    codes = dict(zip(left, range(len(left)), strict=True))
    codes.pop(None, None)
    of_left = np.fromiter(map(codes.get, left, repeat(-1)), np.intp, len(left))
    of_right = np.fromiter(map(codes.get, right, repeat(-2)), np.intp, len(right))
    order = np.argsort(of_right, kind="stable")
    starts, ends = np.searchsorted(of_right[order], [of_left, of_left + 1])
    counts = ends - starts
    places = np.arange(counts.sum()) + np.repeat(ends - counts.cumsum(), counts)
    return np.repeat(np.arange(len(left)), counts), order[places]
