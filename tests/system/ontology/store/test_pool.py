import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from app.storage.chunks import ChunkLog
from app.storage.database import Database
from ontology.store.pool import QueryError, QueryLimits, QueryPool

PRODUCT = " ".join(f"VALUES ?{name} {{ {' '.join(map(str, range(100)))} }}" for name in "abcdef")
ENDLESS = f"ASK {{ {PRODUCT} FILTER(?a + ?b + ?c + ?d + ?e + ?f < 0) }}"
ENDLESS_TO_PARSE = "ASK { FILTER(" + "STR(SUBSTR(" * 40 + "1" + "))" * 40 + ") }"
GREEDY = f"SELECT * {{ {PRODUCT} }} ORDER BY ?a"


def count(pool):
    return int(pool.run("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }", "text/csv").body.split()[1])


def workers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            if "ontology.store.worker" in child.cmdline():
                found.append(child)
    return found


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def busy_seconds(processes):
    return sum(process.cpu_times().user for process in processes)


def ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
def own_workers():
    """This test's workers, apart from those of pools that other tests keep open."""
    others = set(workers())
    return lambda: set(workers()) - others


def test_every_worker_sees_every_acknowledged_write(log, write):
    with closing(QueryPool(log, QueryLimits())) as pool, ThreadPoolExecutor(4) as threads:
        for n in range(1, 20):
            write(**{f"owner{n}": f'<x:s> <x:p> "{n}" .\n'})
            assert set(threads.map(count, [pool] * 4)) == {n}
        write(owner1=None)
        assert set(threads.map(count, [pool] * 4)) == {18}


@pytest.mark.parametrize(
    ("query", "limits", "message"),
    [
        (ENDLESS, {"seconds": 0.3}, "time limit of 0.3 s"),
        (ENDLESS_TO_PARSE, {"seconds": 0.3}, "time limit of 0.3 s"),
        (GREEDY, {"memory_mb": 50}, "memory limit of 50 MB"),
        ("ASK { FILTER(" + "!" * 900_000 + "true) }", {}, "out of stack"),
    ],
    ids=["evaluation", "parsing", "memory", "stack"],
)
def test_a_runaway_is_stopped_and_its_worker_replaced(log, write, own_workers, query, limits, message):
    write(a="<x:s> <x:p> <x:o> .\n")
    with closing(QueryPool(log, QueryLimits(workers=1, **limits))) as pool:
        pool.start()
        pool.limits = QueryLimits(workers=1)  # for the replacement, whose answer must not race a short limit
        with pytest.raises(QueryError, match=message) as refusal:
            pool.run(query)
        assert refusal.value.status == 422
        assert count(pool) == 1
        assert len(own_workers()) == 1


def test_a_refusal_keeps_the_worker(log, own_workers):
    with closing(QueryPool(log, QueryLimits(workers=1, result_mb=0.1))) as pool:
        count(pool)
        before = own_workers()
        for query, status in [("ASK", 400), (f"SELECT * {{ {PRODUCT} }}", 422), (" " * 2**21, 413)]:
            with pytest.raises(QueryError) as refusal:
                pool.run(query)
            assert refusal.value.status == status
        assert own_workers() == before


def test_small_queries_are_answered_beside_runaways_and_closing_ends_all(log, own_workers):
    with ThreadPoolExecutor(2) as threads, closing(QueryPool(log, QueryLimits(seconds=600))) as pool:
        runaways = [threads.submit(pool.run, ENDLESS) for _ in range(2)]
        wait_until(lambda: len(own_workers()) == 3)
        assert count(pool) == 0
        assert not any(runaway.done() for runaway in runaways)
    assert [runaway.exception().status for runaway in runaways] == [503, 503]
    assert not own_workers()


def test_at_the_limit_the_newest_runaway_gives_way_to_a_small_query(log, monkeypatch):
    monkeypatch.setattr("ontology.store.pool._GIVE_WAY_SHARE", 0.001)
    with (
        ThreadPoolExecutor(2) as threads,
        closing(QueryPool(log, QueryLimits(seconds=600, workers=2))) as pool,
    ):
        runaways = []
        for n in (1, 2):
            runaways.append(threads.submit(pool.run, ENDLESS))
            wait_until(lambda n=n: sum(bool(worker.query_seconds) for worker in set(pool._busy)) == n)
        assert count(pool) == 0
        assert not runaways[0].done()
    assert [runaway.exception().status for runaway in runaways] == [503, 429]


def test_small_queries_are_answered_while_a_replacement_loads(log, own_workers):
    with closing(QueryPool(log, QueryLimits(seconds=600, memory_mb=50))) as pool:
        count(pool)
        first = own_workers()
        with pytest.raises(QueryError, match="memory limit"):
            pool.run(GREEDY)
        wait_until(lambda: own_workers() - first)
        [replacement] = own_workers() - first
        replacement.suspend()
        assert count(pool) == 0


def test_a_worker_killed_while_idle_costs_no_query(log, own_workers):
    with closing(QueryPool(log, QueryLimits(workers=1))) as pool:
        count(pool)
        own_workers().pop().kill()
        assert count(pool) == 0


def test_a_record_that_cannot_be_loaded_is_reported(tmp_path):
    (tmp_path / "record").write_text("not a database, but long enough to be taken for the header of one")
    with closing(QueryPool(ChunkLog(Database(tmp_path / "record")), QueryLimits())) as pool:
        with pytest.raises(QueryError, match="damaged") as failure:
            count(pool)
        assert failure.value.status == 503


PARENT = """
import sys
from pathlib import Path
from app.storage.chunks import ChunkLog
from app.storage.database import Database
from ontology.store.pool import QueryLimits, QueryPool

pool = QueryPool(ChunkLog(Database(Path(sys.argv[1]))), QueryLimits(seconds=float(sys.argv[3])))
pool.run("ASK {}")
print("ready", flush=True)
pool.run(sys.argv[2])
"""


@pytest.mark.parametrize(
    ("query", "seconds"),
    [(ENDLESS, "600"), (ENDLESS_TO_PARSE, "600" if sys.platform == "linux" else "1")],
    ids=["evaluation", "parsing"],
)
def test_workers_do_not_outlive_a_killed_parent(log, tmp_path, query, seconds):
    script = tmp_path / "parent.py"  # unguarded: a worker that imported the main module would run it again
    script.write_text(PARENT)
    command = [sys.executable, script, log.database.path, query, seconds]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"ready"
        orphans = workers(parent.pid)
        before = busy_seconds(orphans)
        wait_until(lambda: busy_seconds(orphans) > before + 0.3)
        parent.kill()
    assert len(orphans) == 2
    wait_until(lambda: all(map(ended, orphans)))


def test_a_worker_imports_nothing_heavy():
    program = "import sys, ontology.store.worker, app.storage.chunks; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "pandas", "rdflib", "owlready2", "fastapi", "pydantic"} & set(imported)
