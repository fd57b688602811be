"""The human genes, by any of their names. Genes are identified by Entrez id throughout."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import takewhile

from analytics.features import Feature
from app.data.tables import Columns, read_table
from app.genes.functions import Functions
from app.genes.identifiers import Identifiers, is_control, symbol_key
from ontology.facts import GeneInfo, TermInfo

__all__ = ["Catalogue", "is_control", "load_catalogue"]

_ARM = re.compile(r"(?:\d+|X|Y)[pq]")


class Catalogue:
    def __init__(self) -> None:
        self._names = read_table("gene-names")
        self.identifiers = Identifiers(self._names)
        self.functions = Functions()

    def __reduce__(self) -> tuple[object, ...]:
        return load_catalogue, ()  # another process has the same files

    def resolve(self, features: Sequence[str]) -> list[str | None]:
        """The gene of each feature of one platform. Row numbers and clone ids do not pass as Entrez ids."""
        return self.identifiers.resolve(features)

    def features(self, names: Sequence[str]) -> tuple[Feature, ...]:
        """The features of one platform, each with its gene and symbol where they are known."""
        genes = zip(names, self.resolve(names), strict=True)
        return tuple(Feature(name, gene, self.symbol(gene) if gene else None) for name, gene in genes)

    def find(self, text: str) -> str | None:
        """The gene with this symbol, alias, probe, accession, or Entrez, Ensembl or HGNC id."""
        return self.identifiers.find(text)

    def is_gene(self, text: str) -> bool:
        """Whether the text names a gene beyond doubt, which a bare number does not."""
        return self.identifiers.named(symbol_key(text)) is not None

    def symbol(self, entrez: str) -> str:
        return self._names["symbol"][self.identifiers.rows[entrez]]

    def name(self, entrez: str) -> str:
        """A name that resolves to this gene: its symbol, unless another gene has the same."""
        symbol = self.symbol(entrez)
        return symbol if self.identifiers.official.get(symbol_key(symbol)) == entrez else f"LOC{entrez}"

    def codes_own_protein(self, entrez: str) -> bool:
        """False of RNA genes and pseudogenes, and of transcripts that read through two genes."""
        row = self.identifiers.rows[entrez]
        return bool(self._details["uniprot"][row]) and "readthrough" not in self._details["name"][row]

    def arm(self, entrez: str) -> str | None:
        """The gene's chromosome arm, such as `19q`."""
        arm = _ARM.match(self._details["location"][self.identifiers.rows[entrez]])
        return arm[0] if arm else None

    def search(self, text: str, limit: int = 20) -> list[str]:
        """The exact match, genes that share the alias, symbols that start so, then matches in full names."""
        return list(dict.fromkeys(self._matches(text.strip())))[:limit] if text.strip() else []

    def gene(self, entrez: str, /) -> GeneInfo:
        row = self.identifiers.rows[entrez]
        cells = {name: column[row] for name, column in (self._names | self._details).items()}
        return GeneInfo(
            entrez=entrez,
            symbol=cells["symbol"],
            name=cells["name"],
            aliases=tuple(sorted([*self._aliases.get(entrez, ()), *cells["shared_aliases"].split()])),
            hgnc=f"HGNC:{cells['hgnc']}" if cells["hgnc"] else None,
            ensembl=tuple(self._ensembl_ids.get(entrez, ())),
            terms=(*self.functions.evidence(entrez), *self.functions.pathways_of(entrez)),
            products=tuple(cells["uniprot"].split()),
            location=cells["location"] or None,
        )

    def term(self, id: str, /) -> TermInfo:
        return self.functions.term(id)

    def _matches(self, text: str) -> Iterator[str]:
        if exact := self.find(text):
            yield exact
        upper = text.upper()
        yield from self._by_shared_alias.get(upper, ())
        later = self._sorted_symbols[bisect_left(self._sorted_symbols, (upper,)) :]
        starting = takewhile(lambda pair: pair[0].startswith(upper), later)
        yield from (gene for _, gene in sorted(starting, key=lambda pair: len(pair[0])))
        yield from (gene for name, gene in self._full_names if upper in name)

    @cached_property
    def _by_shared_alias(self) -> dict[str, list[str]]:
        genes = defaultdict(list)
        for aliases, gene in self._in_capitals(self._details["shared_aliases"]):
            for alias in aliases.split():
                genes[alias].append(gene)
        return genes

    @cached_property
    def _sorted_symbols(self) -> list[tuple[str, str]]:
        return sorted(self._in_capitals(self._names["symbol"]))

    @cached_property
    def _full_names(self) -> list[tuple[str, str]]:
        return self._in_capitals(self._details["name"])

    def _in_capitals(self, column: Sequence[str]) -> list[tuple[str, str]]:
        """Each cell with its gene."""
        return list(zip(map(str.upper, column), self._names["entrez"], strict=True))

    @cached_property
    def _details(self) -> Columns:
        return read_table("gene-details")

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        return _names_by_gene("gene-aliases")

    @cached_property
    def _ensembl_ids(self) -> dict[str, list[str]]:
        return _names_by_gene("gene-ensembl-ids")


def _names_by_gene(table: str) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name, gene in zip(*read_table(table).values(), strict=True):
        names[gene].append(name)
    return names


@cache
def load_catalogue() -> Catalogue:
    return Catalogue()
