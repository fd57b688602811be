"""OWLAPI, which is how Protégé loads and saves, in one run of OwlApi.java."""

import io
import os
import re
import subprocess
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from ontology.exchange.exporting import export
from ontology.exchange.importing import read_ontology
from tests.made_up_facts import ADDITIONS, atlas, chunks_of

JARS = """owlapi-api owlapi-apibinding owlapi-impl owlapi-oboformat owlapi-parsers owlapi-tools
atinject-jsr330-api caffeine commons-io commons-rdf-api guava hppcrt slf4j-api slf4j-nop xz"""
SAVED = ("rdfxml", "turtle", "owlxml")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("owlapi")


@pytest.fixture(scope="module")
def output(folder, real_export, awkward_chunks, program):
    jars = [Path(f"/usr/share/java/{name}.jar") for name in JARS.split()]
    if not jars[0].exists():
        pytest.skip("libowlapi-java is not installed")
    additions = ("import:a b", read_ontology(ADDITIONS, "a b").triples)
    edited = [*(dict(awkward_chunks) | dict(chunks_of(atlas()))).items(), additions]
    zipfile.ZipFile(io.BytesIO(export(edited, format="zip"))).extractall(folder)
    documents = {
        "real.owl": real_export,
        "knowledge.owl": export(awkward_chunks, content="knowledge"),
        "schema.owl": export(awkward_chunks, content="schema"),
        "edited.owl": export(edited),
    }
    for name, document in documents.items():
        (folder / name).write_bytes(document)
    java = [program("java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms512m"]
    source = ["-cp", os.pathsep.join(map(str, jars)), Path(__file__).with_name("OwlApi.java")]
    files = [folder / name for name in ("cnskb.owl", *documents, *(f"{it}={it}" for it in SAVED))]
    return subprocess.run([*java, *source, *files], capture_output=True, text=True, check=True).stdout


def test_every_export_loads_offline_and_is_in_owl_2_dl(output):
    assert re.findall("^problem .*", output, flags=re.MULTILINE) == []
    loaded = {
        name: (int(modules), int(axioms)) for _, name, modules, axioms in map(str.split, output.splitlines())
    }
    assert {name: modules for name, (modules, _) in loaded.items() if modules > 1} == {"cnskb.owl": 4}
    assert len(loaded) == 5
    assert loaded["cnskb.owl"][1] == loaded["edited.owl"][1] > 1000
    assert loaded["real.owl"][1] > 30_000


def without_spelling(triples):
    """OWLAPI renames blank nodes, and may turn a symmetric axiom round."""
    lines = re.sub(r"_:\w+", "_:", triples).splitlines()
    return Counter(frozenset(line.split()) if "#equivalentProperty" in line else line for line in lines)


@pytest.mark.usefixtures("output")
@pytest.mark.parametrize("syntax", SAVED)
def test_an_export_saved_again_gives_back_exactly_the_additions(folder, syntax):
    found = read_ontology((folder / syntax).read_bytes(), syntax)
    assert without_spelling(found.triples) == without_spelling(read_ontology(ADDITIONS, "a b").triples)
    assert found.dropped > 5000
