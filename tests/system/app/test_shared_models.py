"""What a shareable model holds, what it does once imported, and which files are refused."""

import io
import json
import random
import zipfile

import numpy as np
import pytest

from app.errors import BadInput, Conflict, TooLarge
from app.knowledge import sharing
from app.knowledge.base import KnowledgeBase
from app.knowledge.work import export
from app.readers.files import Upload
from app.settings import Settings
from app.storage import profiles
from tests.studies import Studies, done, each


@pytest.fixture(scope="module")
def kb(new_data_dir):
    with KnowledgeBase(Settings(data_dir=new_data_dir(), workers=1)) as opened:
        yield opened


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    return Studies(tmp_path_factory.mktemp("studies"))


@pytest.fixture(scope="module")
def file(kb, studies):
    """Of a tree in two studies, validated on a third that has only two patients of one class."""
    classes = "warm/red", "warm/orange", "cold"
    for platform, name in enumerate(["north", "south"]):
        studies.add(kb, name, each(6, *classes), platform, patient=[f"PT_{name}{row}" for row in range(18)])
    studies.add(kb, "east", [*each(6, *classes[:2]), *each(2, "cold", "rare")])
    done(kb, kb.tasks.add("shade", ["north", "south"], ["family", "kind"]))
    done(kb, kb.tasks.validate("shade", "east"))
    return kb.tasks.export_model("shade")


def members(file):
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(content, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in content.items():
            archive.writestr(name, data)
    return file.getvalue()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def imported(kb, file, name):
    return kb.tasks.import_model(Upload(io.BytesIO(file), "model.zip"), name)


def test_a_model_names_no_sample_patient_or_file(kb, file):
    content = b"".join(members(file).values())
    for private in ("north-", "south-", "east-", "PT_", ".tsv", kb.samples.get("north-0").id, "rare"):
        assert private.encode() not in content


def test_an_imported_model_diagnoses_explains_stores_and_validates(kb, studies, file):
    task = imported(kb, file, "guest")
    assert (task.cohorts, task.samples, task.tree) == ((), 36, kb.tasks.get("shade").tree)
    X = studies.values(each(2, "warm/red", "warm/orange", "cold"), 2)
    here, there = (studies.diagnose(kb, one, X) for one in ("shade", "guest"))
    assert [one.diagnosis for one in there] == ["red", "red", "orange", "orange", "cold", "cold"]
    assert [(one.probabilities, one.important_genes) for one in here] == [
        (one.probabilities, one.important_genes) for one in there
    ]
    assert kb.discovery.discriminant_genes("guest", "red")[0].fold_change > 2
    kb.diagnoses.store(kb.diagnoses.read(studies.matrix("visitor", X)), "guest")
    assert len(kb.graph.select("SELECT ?g { ?s rdfs:label 'visitor-0' ; cns:has_important_gene ?g }")) >= 10

    done(kb, kb.tasks.validate("guest", "east", "kind"))
    carried, own = kb.tasks.validations("guest")
    assert (carried.imported, carried.evaluation.samples, own.evaluation.samples) == (True, 12, 14)
    assert "none of them could be found" in own.evaluation.protocol
    assert len(imported(kb, kb.tasks.export_model("guest"), "guest2").validations) == 2
    with pytest.raises(Conflict, match="already"):
        imported(kb, file, "guest")


def test_no_figure_describes_fewer_than_five_patients(kb, studies):
    """Blue is compared only where it has one sample, and subtraction would show the partial labels."""
    studies.add(kb, "mixed", [*each(8, "warm/red", "warm/orange"), *each(1, "blue"), *each(3, "warm")])
    studies.add(kb, "pure", each(8, "blue"), 1)
    studies.add(kb, "twice", each(6, "grey"), patient=[*"aabbcc"])
    studies.add(kb, "tiny", each(3, "warm/red"), 2)
    done(kb, kb.tasks.add("small", ["mixed", "pure", "twice", "tiny"], ["family", "kind"]))
    assert kb.discovery.discriminant_genes("small", "blue")[0].mean is not None

    shared = json.loads(members(kb.tasks.export_model("small"))["task.json"])
    assert shared["left_out"] == ["grey"]
    sizes = {label: one["samples"] for label, one in shared["evaluation"]["calls"].items()}
    assert sizes == {"blue": 9, "warm": 16, "orange": 8, "red": 8}
    bins = [one["samples"] for one in shared["evaluation"]["calibration"]]
    assert (min(bins) >= 5, sum(bins)) == (True, 25)
    genes = shared["findings"]["discriminant_genes"]
    assert {gene["label"] for gene in genes if gene["mean"] is None} == {"blue", "warm"}
    assert {gene["label"] for gene in genes if gene["mean"] is not None} == {"red", "orange"}


def test_a_task_of_outcome_shares_no_curves_and_no_small_group(kb, studies):
    status, months = ["alive"] * 12 + ["dead"] * 8, [str(10 + row) for row in range(20)]
    few = ["alive"] * 16 + ["dead"] * 4
    studies.add(kb, "trial", each(10, "red", "green"), status=status, os_months=months, early=few)
    done(kb, kb.tasks.add("fate", "trial", "status"), kb.tasks.add("early", "trial", "early"))
    findings = json.loads(members(kb.tasks.export_model("fate"))["task.json"])["findings"]
    assert findings["survival"] == findings["treatments"] == findings["networks"] == []
    with pytest.raises(Conflict, match="5 patients"):
        kb.tasks.export_model("early")


def test_an_export_reads_a_bounded_part_and_does_not_grow_with_patients(kb, studies, monkeypatch):
    sizes, read, matrix = [], [], profiles.matrix
    monkeypatch.setattr(export, "MOST_SAMPLES", 40)
    monkeypatch.setattr(profiles, "matrix", lambda *given: read.append(len(given[2])) or matrix(*given))
    for count in (20, 60):
        studies.add(kb, f"many{count}", [*each(count, "red", "green"), *each(5, "blue")])
        done(kb, kb.tasks.add(f"of{count}", f"many{count}", "kind"))
        sizes.append(len(file := kb.tasks.export_model(f"of{count}")))
    assert read == [40, 40]
    assert sizes[1] < 1.1 * sizes[0]
    assert imported(kb, file, "large").classes == ("blue", "green", "red")


def changed(file, name, change):
    document = json.loads(members(file)[name])
    change(document)
    return zipped(members(file) | {name: json.dumps(document)})


def test_newer_oversized_and_foreign_files_are_refused_clearly(file):
    content = members(file)
    tall, wide = npy(np.ones((50_000, 1), np.int8)), npy(np.ones((1, 50_000), np.float32))
    for bad, kind, words in [
        (changed(file, "model.json", lambda it: it.update(format=99)), BadInput, "Upgrade cnskb"),
        (bytes(sharing.MAX_MODEL_MB * 2**20 + 1), TooLarge, "may have"),
        (zipped(content | {"task.json": bytes(17 * 2**20)}, zipfile.ZIP_DEFLATED), TooLarge, "unpack"),
        (zipped(content, zipfile.ZIP_LZMA), BadInput, "Deflate"),
        (zipped({"notes.txt": "hello"}), BadInput, "other files"),
        (b"", BadInput, "not a cnskb model"),
        (file[:-100], BadInput, "damaged"),
        (zipped(content | {"means.npy": tall, "means_step.npy": wide}), BadInput, "damaged"),
        (zipped(content | {"spread.npy": npy(np.array([{}], object))}), BadInput, "damaged"),
        (changed(file, "model.json", lambda it: it.update(samples=["S1"])), BadInput, "holds samples"),
    ]:
        with pytest.raises(kind, match=words):
            sharing.read_upload(bad, "bad")


FUZZED = 100
ODD = [None, -1, 0, 1e300, 10**30, float("nan"), "", 'x"<\n>', "\ud800", [], {}, [[]], {"a": 1}, True]


def spoiled(document, chance):
    """With one part, at any depth, removed or replaced."""
    key = chance.choice(list(document) if isinstance(document, dict) else range(len(document)))
    if isinstance(document[key], dict | list) and document[key] and chance.random() < 0.85:
        spoiled(document[key], chance)
    elif chance.random() < 0.2:
        del document[key]
    else:
        document[key] = chance.choice(ODD)
    return document


def damaged(file, chance):
    content = members(file)
    if (choice := chance.random()) < 0.1:
        place = chance.randrange(len(file))
        return file[:place] + chance.randbytes(4) + file[place + 4 :]
    if choice < 0.3:
        name = chance.choice([name for name in content if name.endswith(".npy")])
        array = np.load(io.BytesIO(content[name]))
        other = chance.choice(
            [array[1:], array.T, array[None], array * 0, array * np.nan, array.astype("U3")]
        )
        return zipped(content | {name: npy(other)})
    name = chance.choice(["model.json", "task.json"])
    return zipped(content | {name: json.dumps(spoiled(json.loads(content[name]), chance))})


def test_a_damaged_file_is_refused_or_works(kb, studies, file):
    samples, refused = kb.diagnoses.read(studies.matrix("probe", studies.values(each(1, "warm/red")))), 0
    for seed in range(FUZZED):
        try:
            imported(kb, damaged(file, random.Random(seed)), f"fuzz{seed}")
        except BadInput:
            refused += 1
        else:
            (found,) = kb.diagnoses.diagnose(samples, f"fuzz{seed}")
            assert all(0 <= probability <= 1 for probability in found.probabilities.values())
            kb.discovery.discriminant_genes(f"fuzz{seed}")
            kb.tasks.export_model(f"fuzz{seed}")
    assert FUZZED / 2 < refused < FUZZED
