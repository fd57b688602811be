"""From the name of a feature, as platforms and programs spell it, to an Entrez id."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from operator import not_

from app.data.tables import FOLDER, Columns, read_table, split_columns

ACCESSION = re.compile(r"[A-Z]\d{5}|[A-Z]{2}\d{6}|N[MR]_\d{6,9}")

_CONTROL = re.compile(r"(?i)AFFX[-._]|hum_alu_at$|ERCC[-._]\d{5}$")
# These patterns read a symbol key: upper case, with dots for hyphens.
_ENSEMBL = re.compile(r"ENSG\d{11}(?!\d)")
_PLAIN_ENSEMBL = re.compile(r"ENSG\d{11}(?:\.\d+)?")
_WITH_GENE = re.compile(r"(.+) \[([^][]+)\]")
_HGNC = re.compile(r"HGNC[:_.](\d+)")
# A versioned GenBank accession (AC004556.1) is how Ensembl names an unnamed gene on that clone.
_BY_ACCESSION = re.compile(rf"({ACCESSION.pattern})(?:_\w+|(?<=N[MR]_\d{{6}})\.\d+|(?<=N[MR]_\d{{9}})\.\d+)?")
# A probe for the second or a later gene of a genomic record, which is often not the record's own gene.
_LATER_PART = re.compile(r"_(?:CDS|RNA|XPT)(?!1_)\d")
_STATED_ENTREZ = re.compile(r"(?:LOC|(?:ENTREZ|NCBI)(?:GENE)?[:_]|GENE_?ID[:_.])(\d+)")
_SEVERAL_IDS = re.compile(r"\s*[|()]\s*")
_NUMBER = re.compile(r"(\d+)(?:\.0|_AT)?|\d+_[A-Z]_AT")  # the last is an Affymetrix probe: never an id
_LETTER_AND_NUMBER = re.compile(r"[A-Z]\d+(?:_[A-Z]_AT|_AT)?")

# Four in five small numbers are some gene's id, while even old lists of real ids keep over nine in ten.
_REAL_ID_SHARE = 0.88
# With fewer names known, the features are not human genes, and a stray alias is a coincidence.
_GENE_NAME_SHARE = 0.25
# No gene family has this many members named by one letter and a number, as F2 and F5 are.
_LONGEST_FAMILY = 20


def is_control(feature: str) -> bool:
    """Whether the feature measures the assay and not the tissue."""
    return _CONTROL.match(feature) is not None


def symbol_key(name: str) -> str:
    """One spelling for every case, and for R's `HLA.A`."""
    return name.strip().upper().replace("-", ".")


def symbol_keys(names: Sequence[str]) -> list[str]:
    """The key of each name. One long text is changed several times faster than many short ones."""
    text = "\0".join(map(str.strip, names)).upper().replace("-", ".")
    return keys if len(keys := text.split("\0")) == len(names) else list(map(symbol_key, names))


def with_gene(probe: str, gene: str) -> str:
    """A probe's name that states its gene."""
    return f"{probe} [{gene}]"


def without_gene(feature: str) -> str:
    return match[1] if feature[-1:] == "]" and (match := _WITH_GENE.fullmatch(feature)) else feature


def has_stated_genes(features: Sequence[str]) -> bool:
    return any(name[-1:] == "]" and _WITH_GENE.fullmatch(name) for name in features)


def is_early_accession(accession: str) -> bool:
    """Those that the Hu6800 chip could use. They have a table of their own, which is quick to load."""
    return len(accession) == 6 or accession[:4] in {"AB00", "AC00", "AD00", "AF00", "AF01", "AJ00"}


def _without_numbering(keys: list[str]) -> list[str]:
    """Blanks a series such as g1, g2, g3, of which some would pass for symbols or accessions.

    An X is only removed, since R puts one before any name that is a number.
    """
    lettered = [key for key in keys if key[1:2].isdigit() and _LETTER_AND_NUMBER.fullmatch(key)]
    letter = Counter(key[0] for key in lettered).most_common(1)[0][0] if lettered else ""
    series = {key for key in lettered if key[0] == letter}
    from_one = {f"{letter}1", f"{letter}2"} <= series
    if 2 * len(series) <= len(keys) or not (from_one or len(series) >= _LONGEST_FAMILY):
        return keys
    return [key if key not in series else key[1:] if letter == "X" else "" for key in keys]


class Identifiers:
    """Look-ups over the tables of gene names. Each table is read when it is first needed."""

    def __init__(self, names: Columns) -> None:
        self._names = names

    def resolve(self, features: Sequence[str]) -> list[str | None]:
        """The gene of each feature. Weak evidence counts only where the platform as a whole bears it out."""
        keys = _without_numbering(symbol_keys(features))
        symbols = self.official if keys and keys[-1][:4] != "ENSG" else {}  # as in `named`, but quicker
        genes = [symbols.get(key) or self.named(key) for key in keys]

        unknown = (index for index, gene in enumerate(genes) if gene is None)
        numbers = {index: match[1] for index in unknown if (match := _NUMBER.fullmatch(keys[index]))}
        # Where some probes state their genes, the numbers are the other probes.
        if self._are_entrez_ids(list(numbers.values())) and not has_stated_genes(keys):
            for index, number in numbers.items():
                genes[index] = self._numbered(number)

        if len(genes) - genes.count(None) < _GENE_NAME_SHARE * len(genes):
            for index, key in enumerate(keys):
                if key in self._aliases:
                    genes[index] = None
        return genes

    def find(self, text: str) -> str | None:
        """The gene that someone means by this one name. Here a number is an Entrez id."""
        key = symbol_key(text)
        return self._numbered(number[1]) if (number := _NUMBER.fullmatch(key)) else self.named(key)

    def named(self, key: str) -> str | None:
        if key[:4] == "ENSG" and _PLAIN_ENSEMBL.fullmatch(key):  # spares such a file the tables of symbols
            return self._ensembl.get(key[:15])
        if key.isdigit():
            return None
        return self.official.get(key) or self._aliases.get(key) or self._by_other_name(key)

    def _by_other_name(self, key: str) -> str | None:
        if (match := _WITH_GENE.fullmatch(key)) and (gene := self.named(match[2])):
            return gene
        if "///" in key:  # a probe for several genes
            return None
        if (match := _ENSEMBL.search(key)) and (gene := self._ensembl.get(match[0])):
            return gene
        if key in self._described_probes:
            return self.official[self._described_probes[key]]
        if (match := _BY_ACCESSION.fullmatch(key)) and not _LATER_PART.search(key):
            return (self._early if is_early_accession(match[1]) else self._later).get(match[1])
        if match := _STATED_ENTREZ.fullmatch(key):
            return self._numbered(match[1])
        if match := _HGNC.fullmatch(key):
            return self._hgnc.get(match[1])
        if "|" in key or "(" in key:  # INSM1|3642 or INSM1 (3642); an id outlives a symbol
            parts = sorted(_SEVERAL_IDS.split(key), key=str.isdigit, reverse=True)
            return next(filter(None, map(self.find, parts)), None)
        return None

    def _numbered(self, number: str) -> str | None:
        return self._retired.get(number) or (number if number in self.rows else None)

    def _are_entrez_ids(self, numbers: list[str | None]) -> bool:
        """Retired ids are no evidence: with them, nearly any small number would be some gene's."""
        known = [int(number) for number in numbers if number and number in self.rows]
        if not known or len(known) < _REAL_ID_SHARE * len(numbers):
            return False
        counts_rows = len(known) > 1 and min(known) == 1 and max(known) <= len(numbers)
        return not counts_rows

    @cached_property
    def rows(self) -> dict[str, int]:
        genes = self._names["entrez"]
        return dict(zip(genes, range(len(genes)), strict=True))

    @cached_property
    def official(self) -> dict[str, str]:
        """The gene of each current symbol's key."""
        pairs = zip(symbol_keys(self._names["symbol"]), self._names["entrez"], strict=True)
        return dict(compress(pairs, map(not_, self._names["outranked"])))

    @cached_property
    def _aliases(self) -> dict[str, str]:
        table = read_table("gene-aliases")
        return dict(zip(symbol_keys(table["name"]), table["entrez"], strict=True))

    @cached_property
    def _ensembl(self) -> dict[str, str]:
        return _index("gene-ensembl-ids")

    @cached_property
    def _retired(self) -> dict[str, str]:
        return _index("gene-retired-ids")

    @cached_property
    def _hgnc(self) -> dict[str, str]:
        return dict(zip(read_table("gene-details")["hgnc"], self._names["entrez"], strict=True))

    @cached_property
    def _described_probes(self) -> dict[str, str]:
        """Probes of the built-in tasks whose accession gives no gene, and whose description does."""
        columns = split_columns((FOLDER / "hu6800-probes.tsv").read_bytes())
        return dict(zip(*map(symbol_keys, columns.values()), strict=True))

    @cached_property
    def _early(self) -> dict[str, str]:
        return _index("accessions-early")

    @cached_property
    def _later(self) -> dict[str, str]:
        return _index("accessions-later")


def _index(table: str) -> dict[str, str]:
    return dict(zip(*read_table(table).values(), strict=True))
