"""What genes do: their GO annotation, and the Reactome and hallmark sets that they belong to."""

from collections import defaultdict
from functools import cache, cached_property

from app.data.tables import Columns, read_table
from ontology.facts import TermInfo

_NAMESPACES = {"BP": "biological_process", "MF": "molecular_function", "CC": "cellular_component"}
_PATHWAY_DEFINITIONS = {
    "Reactome": "The Reactome pathway '{}'.",
    "hallmark": "The MSigDB hallmark gene set '{}'.",
}


def go_id(number: str) -> str:
    return f"GO:{number:0>7}"


class Functions:
    """Each table is read when it is first needed."""

    def __init__(self) -> None:
        self.term = cache(self._term)  # a gene's triples ask for a hundred, and mostly the same

    def evidence(self, entrez: str) -> dict[str, tuple[str, ...]]:
        """The gene's direct GO terms, each with its evidence codes."""
        terms, codes = self._annotations_by_gene.get(entrez, ("", ""))
        evidence: dict[str, tuple[str, ...]] = {}
        for term, code in zip(map(go_id, terms.split()), codes.split(), strict=True):
            evidence[term] = (*evidence.get(term, ()), code)
        return evidence

    def pathways_of(self, entrez: str) -> tuple[str, ...]:
        return tuple(self._pathways_by_gene.get(entrez, ()))

    def has(self, id: str) -> bool:
        return id in self._rows

    def _term(self, id: str) -> TermInfo:
        row = self._rows[id]
        if not id.startswith("GO:"):
            name, source = self.pathways["name"][row], self.pathways["source"][row]
            return TermInfo(id, name, _PATHWAY_DEFINITIONS[source].format(name), source.lower())
        parents, part_of = (tuple(map(go_id, self.terms[it][row].split())) for it in ("is_a", "part_of"))
        namespace = _NAMESPACES[self.terms["aspect"][row]]
        name = self.terms["name"][row]
        # The source lacks the definitions of about one term in six.
        definition = self._definitions[row] or f"The GO {namespace.replace('_', ' ')} '{name}'."
        return TermInfo(id, name, definition, namespace, parents, part_of)

    @cached_property
    def annotations(self) -> Columns:
        return read_table("go-annotations")

    @cached_property
    def terms(self) -> Columns:
        return read_table("go-terms")

    @cached_property
    def pathways(self) -> Columns:
        return read_table("pathways")

    @cached_property
    def _definitions(self) -> list[str]:
        return read_table("go-definitions")["definition"]

    @cached_property
    def _rows(self) -> dict[str, int]:
        tables = (map(go_id, self.terms["term"]), self.pathways["id"])
        return {id: row for ids in tables for row, id in enumerate(ids)}

    @cached_property
    def _annotations_by_gene(self) -> dict[str, tuple[str, str]]:
        return {gene: (terms, codes) for gene, terms, codes in zip(*self.annotations.values(), strict=True)}

    @cached_property
    def _pathways_by_gene(self) -> dict[str, list[str]]:
        pathways = defaultdict(list)
        for pathway, genes in zip(self.pathways["id"], self.pathways["genes"], strict=True):
            for gene in genes.split():
                pathways[gene].append(pathway)
        return pathways
