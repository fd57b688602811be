"""Nothing that was acknowledged is lost, and nothing half-done is kept."""

import random
import re
import resource
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import httpx
import psutil
import pytest

from app.data.bundled import EXAMPLE
from app.errors import BadInput, Conflict, NotFound, StorageFailure
from app.knowledge.base import KnowledgeBase
from app.settings import Settings
from app.storage import samples
from app.storage.backup import back_up, restore
from app.storage.database import FILE_NAME, FORMAT, open_database
from tests.made_up import MadeUp
from tests.running import Server, cnskb

SAMPLE = dict(line.split("\t") for line in EXAMPLE.read_text().splitlines()[1:])
SAMPLE = {probe: float(value) for probe, value in SAMPLE.items()}


def store(server, name):
    return server.http.post("/api/samples", json={"name": name, "expression": SAMPLE})


def posted(server):
    """The stored names, which REST and SPARQL must agree on, each whole."""
    samples = server.items("/api/samples", study="posted")
    in_graph = server.select("SELECT DISTINCT ?s { ?s a cns:Sample ; cns:has_important_gene [] }")
    assert {one["id"] for one in samples} <= {row["s"].rpartition("/")[2] for row in in_graph}
    assert server.select("SELECT (COUNT(*) AS ?n) { ?s a cns:Sample }") == [{"n": str(99 + len(samples))}]
    return {one["name"] for one in samples}


def test_a_kill_amid_concurrent_writers_and_a_job(server):
    acknowledged = set()

    def keep_writing(writer):
        for number in range(2000):
            name = f"w{writer}-{number}"
            try:
                assert store(server, name).status_code == 201
            except httpx.TransportError:
                return
            acknowledged.add(name)

    assert store(server, "first").status_code == 201
    job = MadeUp(each=150, genes=2000).post(server).json()
    while server.http.get(f"/api/jobs/{job['id']}").json()["step"] in ("Waiting", "Starting"):
        time.sleep(0.02)
    children = psutil.Process(server.process.pid).children()
    (worker,) = (child for child in children if "app.knowledge.work" in child.cmdline())
    with closing(sqlite3.connect(server.data_dir / FILE_NAME, timeout=120)) as db:
        db.execute("BEGIN IMMEDIATE")  # so that the job is not held up with the lock in its hands
        worker.suspend()
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(keep_writing, writer) for writer in range(4)]
        while len(acknowledged) < 12:
            assert not any(writer.done() and writer.exception() for writer in writers)
            time.sleep(0.02)
        server.kill()
    worker.resume()
    for writer in writers:
        writer.result()

    with Server(server.data_dir, query_workers=1) as restarted:
        assert acknowledged <= posted(restarted)
        assert restarted.http.get(f"/api/jobs/{job['id']}").json()["status"] == "failed"
        assert restarted.http.get("/api/cohorts/lab").status_code == 404
        assert list((server.data_dir / "jobs").iterdir()) == []


def test_the_command_line_works_beside_a_server_and_one_of_two_equal_names_wins(server, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        command = pool.submit(cnskb, server.data_dir, "diagnose", EXAMPLE, "--store")
        statuses = sorted(pool.map(lambda _: store(server, "same").status_code, range(3)))
    assert "medulloblastoma" in command.result().stdout
    assert statuses == [201, 409, 409]
    assert posted(server) == {"same", "example"}

    cnskb(server.data_dir, "backup", tmp_path / "copy")
    cnskb(tmp_path / "elsewhere", "restore", tmp_path / "copy")
    cnskb(tmp_path / "elsewhere", "export", tmp_path / "restored.ttl")
    assert (tmp_path / "restored.ttl").read_bytes() == server.http.get("/ontology.ttl").content


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files with prlimit")
def test_a_full_disk_gives_a_clear_error_and_an_intact_record(server):
    assert store(server, "before").status_code == 201
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (20_000, unlimited))
    for response in (store(server, "during"), MadeUp(each=200, genes=1000).post(server)):
        assert response.status_code == 507
        assert "disk is full" in response.json()["detail"]
    assert posted(server) == {"before"}
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert store(server, "after").status_code == 201
    assert posted(server) == {"before", "after"}
    with closing(sqlite3.connect(server.data_dir / FILE_NAME)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_an_erased_row_leaves_no_copy_in_the_pages_that_it_was_moved_from(tmp_path):
    record, dice = open_database(tmp_path), random.Random(0)
    ids = [dice.randbytes(8).hex() for _ in range(20_000)]
    with record.changing() as db:
        for id_ in ids:
            samples.add(db, id_, "study", f"patient-{id_}{'!' * dice.randrange(40)}", {})
    record.erase("half", lambda db: samples.remove(db, ids[::2]))
    on_disk = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert set(re.findall(rb"patient-([0-9a-f]{16})", on_disk)) == {id_.encode() for id_ in ids[1::2]}


def test_an_erasure_outwaits_other_writers_checkpoints(tmp_path):
    record, done = open_database(tmp_path), threading.Event()

    def keep_checkpointing():
        with closing(sqlite3.connect(record.path)) as db:
            while not done.wait(0.001):
                db.execute("PRAGMA wal_checkpoint(PASSIVE)")

    with record.changing() as db:
        for number in range(20):
            samples.add(db, str(number), "study", f"patient-{number}-", {"notes": "x" * 50_000})
    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_checkpointing)
        try:
            for number in range(20):
                record.erase(str(number), partial(samples.remove, sample_ids=[str(number)]))
                assert not any(b"patient-%d-" % number in path.read_bytes() for path in tmp_path.iterdir())
        finally:
            done.set()


def test_an_erasure_that_met_a_full_disk_is_finished_by_a_second_try(tmp_path, monkeypatch):
    def delete(db):
        if not samples.named(db, "patient-one"):
            raise NotFound
        samples.remove(db, ["1"])

    def full(db):
        raise StorageFailure

    first = open_database(tmp_path)
    with first.changing() as db:
        samples.add(db, "1", "study", "patient-one", {})
    with monkeypatch.context() as disk, pytest.raises(StorageFailure, match="delete again"):
        disk.setattr("app.storage.database._empty_the_log", full)
        first.erase("patient-one", delete)
    assert any(b"patient-one" in path.read_bytes() for path in tmp_path.iterdir())
    second = open_database(tmp_path)
    assert not any(b"patient-one" in path.read_bytes() for path in tmp_path.iterdir())
    second.erase("patient-one", delete)
    with pytest.raises(NotFound):
        second.erase("patient-one", delete)


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
@pytest.mark.parametrize("copy", ["back_up(data, folder / 'copy')", "restore(data / FILE_NAME, folder)"])
def test_a_killed_copy_leaves_nothing(first_start, tmp_path, copy):
    program = (
        "import os, sys; from app.storage.backup import *; data, folder = map(Path, sys.argv[1:]); "
        f"os.fsync = lambda file: os._exit(9); {copy}"
    )
    assert subprocess.run([sys.executable, "-c", program, first_start, tmp_path]).returncode == 9
    assert list(tmp_path.iterdir()) == []


def test_no_command_overwrites_a_file_unless_told_to(data_dir, tmp_path):
    for name, command in {
        "mine.ttl": ["export", "--content", "schema"],
        "mine.html": ["panel", "x", "--plot"],
    }.items():
        (file := tmp_path / name).write_text("my edits")
        assert "--force" in cnskb(data_dir, *command, file, fails=True).stderr
        assert file.read_text() == "my edits"
    cnskb(data_dir, "diagnose", EXAMPLE, "--report", file, "--force")
    assert "medulloblastoma" in file.read_text()
    assert len(list(tmp_path.iterdir())) == 2


def test_a_newer_format_is_refused_untouched(data_dir):
    path = data_dir / FILE_NAME
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    before = path.read_bytes()
    with pytest.raises(BadInput, match="Upgrade cnskb"):
        KnowledgeBase(Settings(data_dir=data_dir))
    assert path.read_bytes() == before


def test_backup_and_restore_overwrite_nothing(data_dir, tmp_path):
    back_up(data_dir, tmp_path / "copy")
    with pytest.raises(Conflict):
        back_up(data_dir, tmp_path / "copy")
    with pytest.raises(Conflict):
        restore(tmp_path / "copy", data_dir)


def test_the_graph_is_regenerated_when_the_vocabulary_changes(kb):
    kb.diagnoses.store(kb.diagnoses.read(EXAMPLE))
    before = kb.ontology.export("turtle")
    with kb.database.changing() as db:
        db.execute("UPDATE state SET vocabulary = 'older'")
        db.execute("UPDATE chunks SET triples = '<urn:a> <urn:b> <urn:c> .'")
    with KnowledgeBase(kb.settings) as reopened:
        assert reopened.ontology.export("turtle") == before
