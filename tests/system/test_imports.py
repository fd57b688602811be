import subprocess
import sys

import pytest

ONTOLOGY = "triples", "queries", "exchange.exporting", "exchange.importing", "exchange.validation"


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        (["app.diagnosis"], {"sklearn", "scipy"}),
        (["analytics.registry", "analytics.findings"], {"sklearn"}),
        ([f"ontology.{name}" for name in ONTOLOGY], {"rdflib", "owlready2", "pyshacl"}),
    ],
)
def test_the_heavy_libraries_load_only_when_needed(modules, heavy):
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    assert not heavy & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
