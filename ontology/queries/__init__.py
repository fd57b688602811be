"""The SPARQL queries that the product itself runs, and the examples that it offers."""

from ontology.queries.answers import (
    DiscriminantFor,
    SampleWithGene,
    discriminant_for,
    discriminant_genes,
    samples_with_gene,
    supports,
)
from ontology.queries.library import Example, examples, named_query

__all__ = [
    "DiscriminantFor",
    "Example",
    "SampleWithGene",
    "discriminant_for",
    "discriminant_genes",
    "examples",
    "named_query",
    "samples_with_gene",
    "supports",
]
