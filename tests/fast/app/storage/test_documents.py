"""What is stored keeps its written format, whatever becomes of the types that hold it.

`python -m tests.fast.app.storage.test_documents` writes the listing anew.
"""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from analytics.diagnosis import model_file
from analytics.diagnosis.checks import Checks
from analytics.diagnosis.fitting import fit_task
from analytics.diagnosis.model import Parameters
from analytics.findings import Findings
from app.knowledge.sharing import SharedTask
from app.storage import documents
from app.storage.database import FORMAT
from ontology.facts import Prediction, TaskComparison, TaskPanel
from tests.made_up import MadeUp

LISTING = Path(documents.__file__).with_suffix(".txt")
HEADER = f"""\
The JSON in a database of format {FORMAT}, and the members of a model file of format {model_file.FORMAT}.
A field with ? may be absent.
Once a format is released, any change here needs a new format, and a step in migrations/.
To write this file anew: python -m tests.fast.app.storage.test_documents"""
DOCUMENTS = {
    "tasks.census": documents.Census,
    "fits.document": documents.StoredTask,
    "fits.findings": Findings,
    "diagnoses.document": Prediction,
    "analyses.document, of the kind Comparison": TaskComparison,
    "analyses.document, of the kind Panel": TaskPanel,
    "ontologies.document": documents.StoredOntology,
    "model.json, parameters": Parameters,
    "model.json, checks": Checks,
    "task.json": SharedTask,
}


def written(schema):
    """A JSON Schema in a few words."""
    match schema:
        case {"$ref": address}:
            return address.rpartition("/")[2]
        case {"anyOf": choices}:
            return " | ".join(map(written, choices))
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"const": value}:
            return json.dumps(value)
        case {"prefixItems": items}:
            return f"[{', '.join(map(written, items))}]"
        case {"items": item}:
            return f"[{written(item)}, ...]"
        case {"properties": fields}:
            required = schema.get("required", ())
            lines = (
                f"{name}{'?' * (name not in required)}: {written(fields[name])}" for name in sorted(fields)
            )
            return "{\n  " + "\n  ".join(lines) + "\n}"
        case {"additionalProperties": value}:
            return f"{{string: {written(value)}}}"
    return schema["type"]


def documents_and_their_parts():
    inputs = [(place, "serialization", TypeAdapter(kind)) for place, kind in DOCUMENTS.items()]
    roots, parts = TypeAdapter.json_schemas(inputs, by_alias=False)
    yield "\n".join(f"{place}: {written(schema)}" for (place, _), schema in roots.items())
    yield from (f"{name} = {written(schema)}" for name, schema in sorted(parts["$defs"].items()))


def model_files():
    lab = MadeUp(each=6, genes=60)
    for shareable in (False, True):
        model = fit_task(list(lab.values.values()), list(lab.labels.values()), shareable=shareable).model
        with zipfile.ZipFile(io.BytesIO(model_file.write_model(model))) as archive:
            lines = [f"model.json: {', '.join(sorted(json.loads(archive.read('model.json'))))}"]
            for name in sorted(set(archive.namelist()) - {"model.json"}):
                array = np.load(archive.open(name))
                lines.append(f"{name}: {array.dtype}[{', '.join(':' * array.ndim)}]")
        yield "\n  ".join([f"A model file of {model.parameters.method}", *lines])


def listing():
    return "\n\n".join([HEADER, *documents_and_their_parts(), *model_files()]) + "\n"


def test_the_stored_documents_are_as_listed():
    assert listing() == LISTING.read_text("utf-8"), f"A stored format has changed: see the top of {LISTING}."


if __name__ == "__main__":
    LISTING.write_text(listing(), "utf-8")
