"""The graph to and from files, and its validation."""

from ontology.exchange.exporting import Content, Format, export

__all__ = ["Content", "Format", "export"]
