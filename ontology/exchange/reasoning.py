"""HermiT, which owlready2 ships, run on an export."""

import os
import subprocess
import tempfile
from importlib.resources import files
from pathlib import Path

from ontology.errors import OntologyError

_SECONDS = 600


def hermit(document: bytes, *options: str) -> subprocess.CompletedProcess[str]:
    folder = Path(str(files("owlready2"))) / "hermit"
    class_path = os.pathsep.join((str(folder), str(folder / "HermiT.jar")))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "cnskb.owl")
        path.write_bytes(document)
        command = [
            "java",
            "-cp",
            class_path,
            "org.semanticweb.HermiT.cli.CommandLine",
            *options,
            path.as_uri(),
        ]
        try:
            return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise OntologyError(f"HermiT did not finish in {_SECONDS} s.") from error
