"""Facts as chunks of N-Triples."""

from ontology.triples.rendering import module_chunks, render, vocabulary_version
from ontology.triples.writer import Chunk

__all__ = ["Chunk", "module_chunks", "render", "vocabulary_version"]
