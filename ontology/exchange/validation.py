"""Checks the graph against its SHACL shapes and, where Java is installed, for consistency."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ontology.exchange.exporting import export
from ontology.exchange.reasoning import hermit


@dataclass(frozen=True)
class Report:
    violations: tuple[str, ...]
    consistent: bool | None

    @property
    def valid(self) -> bool:
        return not self.violations and self.consistent is not False

    def __str__(self) -> str:
        verdict = {True: "consistent", False: "INCONSISTENT", None: "not checked: Java is not installed"}
        return "\n".join(
            (
                f"Shapes: {len(self.violations)} violations.",
                *self.violations,
                f"Logic: {verdict[self.consistent]}.",
            )
        )


def validate(chunks: Iterable[tuple[str, str]]) -> Report:
    import pyshacl
    import rdflib

    document = export(chunks)
    shapes = rdflib.Graph().parse(Path(__file__).with_name("shapes.ttl"))
    _, results, _ = pyshacl.validate(rdflib.Graph().parse(data=document, format="xml"), shacl_graph=shapes)
    violations = tuple(
        f"{results.value(result, rdflib.SH.focusNode)}: {message}"
        for result, message in results.subject_objects(rdflib.SH.resultMessage)
    )
    consistent = "is satisfiable" in hermit(document, "-k").stdout if shutil.which("java") else None
    return Report(violations, consistent)
