"""The SPARQL queries that the product itself runs, and the examples that it offers."""

from ontology.queries.answers import (
    Importance,
    discriminant_for,
    discriminant_genes,
    importance_of,
    samples_with_gene,
    supports,
)
from ontology.queries.library import Example, examples, named_query

__all__ = [
    "Example",
    "Importance",
    "discriminant_for",
    "discriminant_genes",
    "examples",
    "importance_of",
    "named_query",
    "samples_with_gene",
    "supports",
]
