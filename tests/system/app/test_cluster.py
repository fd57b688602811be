"""Work on a real Dask cluster on loopback gives what it gives on this machine."""

import os
import socket
import sys
import threading
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from importlib import import_module
from operator import attrgetter

import numpy as np
import pytest
from joblib import Parallel, delayed

from analytics import leave_one_out, make_classifier
from analytics.diagnosis.fitting import fit_task
from analytics.evaluation.chance import permutation_p
from analytics.experiments.comparison import compare
from analytics.preprocessing.positions import rank_positions
from analytics.preprocessing.ranked import RankedCohort
from app.errors import UserError
from app.jobs.cluster import parallel
from app.knowledge.base import KnowledgeBase
from app.settings import Settings
from tests.made_up import MadeUp

distributed = pytest.importorskip("distributed")
BACKEND = "app.jobs.dask_backend"

COHORT = MadeUp()
X, Y = np.array(list(COHORT.values.values())), np.array(list(COHORT.labels.values()))
CODES = np.unique(Y, return_inverse=True)[1]
WORK = {
    "evaluation": lambda: attrgetter("parameters", "evaluation", "diagnoses")(fit_task(X, Y)),
    "permutations": lambda: permutation_p(RankedCohort(rank_positions(X), CODES, np.arange(len(Y)))),
    "refitting in each fold": lambda: asdict(leave_one_out(make_classifier("svm"), X, Y)),
    "comparison": lambda: asdict(compare(X, Y, classifiers=["ova-wwknn", "knn", "svm"])),
}


def start(**options):
    return distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        threads_per_worker=2,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        **options,
    )


@pytest.fixture(scope="module")
def dask():
    with start(n_workers=1) as running:
        yield running


@pytest.fixture
def lose_patience(monkeypatch):
    """To call once nothing more is expected to answer."""
    with ExitStack() as undo:

        def shorten():
            monkeypatch.setattr(f"{BACKEND}.WAIT_SECONDS", 0.5)
            undo.enter_context(import_module("dask.config").set({"distributed.comm.timeouts.connect": "1s"}))

        yield shorten


def refusal(address, work=lambda: None):
    with pytest.raises(UserError) as caught, parallel(address, 1):
        work()
    return str(caught.value)


def test_without_a_scheduler_threads_share_the_matrix():
    both = threading.Barrier(2)

    def work(matrix):
        both.wait(30)
        return matrix is X

    with parallel(None, 2):
        assert Parallel()(delayed(work)(X) for _ in range(2)) == [True, True]


def test_with_a_scheduler_work_runs_in_its_worker(dask):
    with parallel(dask.scheduler_address, 1):
        assert Parallel()(delayed(os.getpid)() for _ in range(2)) == [dask.workers[0].pid] * 2


def test_a_matrix_is_sent_once_for_all_its_tasks(dask):
    def mark(matrix, n):
        matrix[0, n] = 1
        return matrix[0].sum()

    matrix = np.zeros((100, 100))
    with parallel(dask.scheduler_address, 1):
        assert max(Parallel()(delayed(partial(mark, matrix))(n) for n in range(6))) == 6
    assert not matrix.any()


@pytest.mark.parametrize("name", WORK)
def test_results_are_identical_in_one_thread_in_two_and_on_dask(dask, name):
    expected, before = WORK[name](), dask.scheduler.n_tasks
    for address in (None, dask.scheduler_address):
        with parallel(address, 2):
            np.testing.assert_equal(WORK[name](), expected)
    assert dask.scheduler.n_tasks > before


def test_the_one_setting_sends_a_job_there(dask, data_dir):
    before = dask.scheduler.n_tasks
    with KnowledgeBase(Settings(data_dir=data_dir, dask_scheduler=dask.scheduler_address)) as kb:
        kb.jobs.wait(kb.tasks.compare("histology", ["knn"]).id)
        assert kb.tasks.comparison("histology")
    assert dask.scheduler.n_tasks > before


def test_a_failure_of_the_work_itself_is_not_blamed_on_the_cluster(dask):
    with pytest.raises(ZeroDivisionError), parallel(dask.scheduler_address, 1):
        Parallel()(delayed(divmod)(1, n) for n in range(2))


def test_workers_of_another_release_are_refused(dask, monkeypatch):
    here = os.getpid()
    monkeypatch.setattr(f"{BACKEND}.version", lambda _: "2.0" if os.getpid() == here else "1.0")
    assert "Install cnskb 2.0 on every Dask worker" in refusal(dask.scheduler_address)


def test_a_scheduler_that_is_down_or_misspelt_is_reported(lose_patience):
    lose_patience()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "No Dask scheduler answers" in refusal(f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert "must look like tcp://" in refusal("tcp://127.0.0.1:port")


def test_a_scheduler_without_workers_is_reported(monkeypatch):
    wait = distributed.Client.wait_for_workers
    monkeypatch.setattr(
        distributed.Client, "wait_for_workers", lambda client, n, timeout: wait(client, n, 0.2)
    )
    with start(n_workers=0) as empty:
        assert "has no workers" in refusal(empty.scheduler_address)


@pytest.mark.parametrize(("lost", "message"), [("scheduler", "lost its scheduler"), ("worker", "no workers")])
def test_a_loss_during_the_job_ends_it(lose_patience, lost, message):
    with start(n_workers=1, processes=False) as brief:

        def work():
            results = Parallel(return_as="generator")(delayed(abs)(n) for n in range(10**6))
            next(results)
            brief.sync(brief.scheduler.close if lost == "scheduler" else brief.workers[0].close)
            lose_patience()
            list(results)

        assert message in refusal(brief.scheduler_address, work)


def test_a_worker_killed_by_the_work_ends_the_job(dask, monkeypatch):
    monkeypatch.setattr(dask.scheduler, "allowed_failures", 0)
    assert "enough memory" in refusal(dask.scheduler_address, lambda: Parallel()([delayed(os._exit)(1)]))


def test_a_missing_dask_is_reported(dask, monkeypatch):
    monkeypatch.delitem(sys.modules, BACKEND, raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "Install cnskb[cluster]" in refusal(dask.scheduler_address)
