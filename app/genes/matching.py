"""Another platform's measurements, laid out in a reference's columns."""

from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from analytics.types import Indices, Matrix
from app.genes.catalogue import Catalogue
from app.genes.identifiers import symbol_key

_PLATFORMS_KEPT = 8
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
        by_name, by_spelling, by_gene = defaultdict(list), defaultdict(list), defaultdict(list)
        for source, (name, gene) in enumerate(zip(features, self._catalogue.resolve(features), strict=True)):
            by_name[name].append(source)
            by_spelling[symbol_key(name)].append(source)
            by_gene[gene].append(source)
        rounds = defaultdict(list)
        for column, (name, gene) in enumerate(zip(self._names, self._genes, strict=True)):
            sources = by_name.get(name) or by_spelling.get(symbol_key(name), [])
            if gene and not sources:
                official = by_spelling.get(symbol_key(self._catalogue.symbol(gene)), [])
                sources = [source for source in by_gene[gene] if source in official] or by_gene[gene]
            for turn, source in enumerate(sources):
                rounds[turn].append((column, source))
        return [(pairs[:, 0].copy(), pairs[:, 1].copy()) for pairs in map(np.array, rounds.values())]
