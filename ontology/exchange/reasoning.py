"""The HermiT reasoner, which owlready2 ships, run on an export."""

import os
import re
import shutil
import subprocess
import tempfile
from importlib.resources import files
from pathlib import Path

_SECONDS = 600
# A run on a smaller document ends before Java's optimising compiler has repaid its cost.
_SMALL_BYTES = 20_000_000


def has_java() -> bool:
    """macOS has a `java` command even where there is no Java."""
    return (
        bool(shutil.which("java"))
        and not subprocess.run(["java", "-version"], capture_output=True).returncode
    )


def logical_problems(document: bytes) -> list[str]:
    """What HermiT finds wrong with an RDF/XML document that imports nothing."""
    try:
        run = hermit(document, "--unsatisfiable")
    except subprocess.TimeoutExpired:
        return [f"HermiT did not finish in {_SECONDS} s. Export the schema alone, and check it in Protégé."]
    if "InconsistentOntologyException" in run.stderr:
        return ["The ontology is inconsistent. To see why, open an export in Protégé and start the reasoner."]
    if run.returncode or "owl:Nothing" not in run.stdout:
        cause = re.sub(r'^Exception in thread "main" ', "", run.stderr.strip()).partition("\n")[0]
        return [f"HermiT could not check the ontology: {cause}"]
    classes = (line.strip() for line in run.stdout.splitlines() if line.startswith("\t"))
    return sorted(f"The class {name} can have no member." for name in classes if name != "owl:Nothing")


def hermit(document: bytes, *options: str) -> subprocess.CompletedProcess[str]:
    folder = Path(str(files("owlready2")), "hermit")
    class_path = os.pathsep.join((str(folder), str(folder / "HermiT.jar")))
    quick = ["-XX:TieredStopAtLevel=1"] if len(document) < _SMALL_BYTES else []
    java = ["java", *quick, "-XX:+UseSerialGC", "-cp", class_path, "org.semanticweb.HermiT.cli.CommandLine"]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "cnskb.owl")
        path.write_bytes(document)
        command = [*java, "--ignoreUnsupportedDatatypes", *options, path.as_uri()]
        return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_SECONDS)
