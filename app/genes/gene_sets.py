"""GO terms and pathways as matrices of genes by sets, for enrichment."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array, eye_array

from analytics.types import Indices
from app.genes.functions import Functions, go_id


@dataclass(frozen=True)
class GeneSets:
    ids: list[str]
    names: list[str]
    genes: Indices  # the Entrez id of each row but the last, which is empty; ascending
    membership: csr_array

    def among(self, genes: Indices) -> csr_array:
        """These genes x sets: 1 where the gene is in the set."""
        rows = np.searchsorted(self.genes, genes)
        return self.membership[np.where(np.isin(genes, self.genes), rows, len(self.genes))]


@cache
def gene_sets(functions: Functions) -> tuple[GeneSets, GeneSets]:
    return _go_sets(functions), _pathway_sets(functions)


def _go_sets(functions: Functions) -> GeneSets:
    """A gene is in the set of each term that annotates it, and of all that the term is a kind or part of."""
    table, annotations = functions.terms, functions.annotations
    terms, genes = _cells(table["term"])[1], _cells(annotations["entrez"])[1]

    def to_terms(cells: list[str]) -> csr_array:
        rows, numbers = _cells(cells)
        return _matrix(rows, np.searchsorted(terms, numbers), (len(cells), len(terms)))

    ancestors = eye_array(len(terms), dtype=bool) + to_terms(table["is_a"]) + to_terms(table["part_of"])
    while (further := ancestors @ ancestors).nnz > ancestors.nnz:
        ancestors = further
    membership = to_terms([*annotations["term"], ""]) @ ancestors
    return GeneSets(list(map(go_id, table["term"])), table["name"], genes, membership)


def _pathway_sets(functions: Functions) -> GeneSets:
    table = functions.pathways
    columns, members = _cells(table["genes"])
    genes, rows = np.unique(members, return_inverse=True)
    return GeneSets(
        table["id"], table["name"], genes, _matrix(rows, columns, (len(genes) + 1, len(table["id"])))
    )


def _cells(cells: list[str]) -> tuple[Indices, Indices]:
    """All the numbers in cells of spaced numbers, and the row that each came from."""
    lengths = [cell.count(" ") + 1 if cell else 0 for cell in cells]
    return np.repeat(np.arange(len(cells)), lengths), np.fromstring(" ".join(cells), np.int64, sep=" ")


def _matrix(rows: Indices, columns: Indices, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape)
