"""A record of every released format opens, whole. The files here are never rewritten."""

import lzma
from pathlib import Path

import pytest

from app.knowledge.base import KnowledgeBase
from app.settings import Settings
from app.storage.backup import restore
from tests.made_up import MadeUp

RELEASED = [1]


@pytest.mark.parametrize("format", RELEASED)
def test_everything_that_was_stored_is_there(format, tmp_path):
    kept = Path(__file__).with_name(f"format-{format}.sqlite.xz")
    (tmp_path / "backup").write_bytes(lzma.decompress(kept.read_bytes()))
    restore(tmp_path / "backup", tmp_path / "data")
    with KnowledgeBase(Settings(data_dir=tmp_path / "data")) as kb:
        lab = MadeUp()
        _, *rows = kb.cohorts.expression("lab")
        assert [row[0] for row in rows] == [*lab.labels, "confirmed"]
        assert rows[0][1:] == pytest.approx(tuple(lab.values["patient000x"]))
        assert kb.cohorts.sample_table("lab")[2] == ("patient001x", "red", "dead", "6", "vincristine")
        assert kb.samples.get("confirmed").labels == {"lab-kind": "green"}

        (stored,) = kb.samples.get("posted").diagnoses
        assert (stored.call, stored.stale, len(stored.important_genes)) == ("green", True, 10)
        assert kb.diagnoses.renew("posted", "lab-kind").call == "green"

        assert [job.status for job in kb.jobs.every()] == ["done"] * 4
        assert (kb.tasks.get("lab-kind").samples, kb.tasks.get("lab-kind").outdated) == (25, True)
        # As the server does when it starts. The analyses outlive this refit, whose samples are the same.
        assert [kb.jobs.wait(job.id).error for job in kb.tasks.refit_outdated()] == [None]
        assert (kb.tasks.get("lab-kind").samples, kb.tasks.get("lab-kind").outdated) == (25, False)
        assert {one.classifier for one in kb.tasks.comparison("lab-kind").results} == {"knn", "svm"}
        assert kb.tasks.panel("lab-kind").features
        for findings in (kb.discovery.discriminant_genes, kb.discovery.survival, kb.discovery.treatments):
            assert findings("lab-kind")
        assert kb.graph.select("SELECT ?ward { ?ward rdfs:label 'north ward' }") == [
            {"ward": "https://example.org/ward"}
        ]
