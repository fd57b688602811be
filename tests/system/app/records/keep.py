"""Writes the record of a new format, to keep beside the others: `python -m tests.system.app.records.keep`."""

import lzma
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from app.data.tables import read_table
from app.knowledge import builtin, erasure
from app.knowledge.base import KnowledgeBase
from app.readers.expression import expression_from_mapping
from app.settings import Settings
from app.storage import chunks, cohorts
from app.storage.backup import back_up
from app.storage.database import FORMAT
from tests.made_up import MadeUp, tsv

ONTOLOGY = '<https://example.org/ward> <http://www.w3.org/2000/01/rdf-schema#label> "north ward" .'


def fill(kb, folder):
    """One of everything that a user can store."""
    lab = MadeUp()
    lab.features[1:] = read_table("gene-names")["symbol"][: lab.genes - 1]
    matrix, table = lab.written(folder)
    rows = [
        (name, label, ("alive", "dead")[row % 2], 5 + row, ("vincristine", "etoposide")[row // 2 % 2])
        for row, (name, label) in enumerate(lab.labels.items())
    ]
    table.write_bytes(tsv([("sample", "kind", "status", "followup_months", "chemotherapy"), *rows]))
    kb.jobs.wait(kb.cohorts.add("lab", matrix, table, ["kind"]).id)
    for name in ("confirmed", "posted"):
        kb.diagnoses.store(expression_from_mapping(name, lab.posted(name, "green")["expression"]), "lab-kind")
    kb.jobs.wait(kb.samples.confirm("confirmed", "lab-kind", "green")[1][0].id)
    kb.jobs.wait(kb.tasks.compare("lab-kind", ["knn", "svm"]).id)
    kb.jobs.wait(kb.tasks.find_panel("lab-kind").id)
    (folder / "mine.nt").write_text(ONTOLOGY)
    kb.ontology.add(folder / "mine.nt")


def shrink(kb):
    """Takes out what the next start makes again: the bundled cohorts, and the graph."""
    with kb.database.changing() as db:
        for cohort in cohorts.every(db).values():
            if cohort.study == builtin.POMEROY:
                erasure.remove_cohort(db, cohort)
        chunks.start_over(db, "")
        db.execute("DELETE FROM chunks")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, KnowledgeBase(Settings(data_dir=Path(scratch, "data"))) as kb:
        fill(kb, Path(scratch))
        shrink(kb)
        back_up(kb.settings.data_dir, copy := Path(scratch, "copy"))
        with closing(sqlite3.connect(copy)) as db:
            db.execute("VACUUM")
        with lzma.open(Path(__file__).with_name(f"format-{FORMAT}.sqlite.xz"), "xb") as kept:
            kept.write(copy.read_bytes())
