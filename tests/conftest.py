import os
import shutil
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
from filelock import FileLock
from hypothesis import settings

from app.settings import Settings
from app.storage.backup import back_up, restore
from tests.running import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="count a skipped test as a failure")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--fail-on-skip") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def real_data():
    """The folder of real cohorts and files, which may not be redistributed."""
    folder = os.environ.get("CNSKB_TEST_DATA")
    if not folder:
        pytest.skip("CNSKB_TEST_DATA does not name the folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def atlas(real_data):
    """The atlas's cohorts by id, read once."""
    from app.data.atlas.cohorts import atlas_cohorts, atlas_files

    return {cohort.id: cohort for cohort in atlas_cohorts(atlas_files(None, real_data))}


@pytest.fixture(scope="session")
def read_r():
    """Reads each R file once, since that takes seconds."""
    from app.data import downloads

    return cache(downloads.read_r)


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """The same for all parallel test processes."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def fetched_maps(real_data, read_r, shared_folder):
    """The maps of a folder in which `cnskb fetch platforms` has run."""
    from app.genes.map_files import fetch_maps
    from app.genes.maps import GeneMaps

    maps = GeneMaps(folder := shared_folder / "maps")
    with FileLock(shared_folder / "maps.lock"), patch("app.genes.map_files.read_r", read_r):
        if not folder.exists():
            folder.mkdir()
            fetch_maps(maps, None, real_data)
    return maps


@pytest.fixture(scope="session")
def program():
    """Finds an outside program, or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")


def _open(data_dir):
    from app.knowledge.base import KnowledgeBase

    return KnowledgeBase(Settings(data_dir=data_dir, query_workers=1))


@pytest.fixture(scope="session")
def first_start(shared_folder):
    """A data folder after its first start. Parallel test processes share it, so it is only ever copied."""
    folder = shared_folder / "first-start"
    _open(folder).close()
    return folder


@pytest.fixture(scope="session")
def new_data_dir(first_start, tmp_path_factory):
    def copy():
        scratch = tmp_path_factory.mktemp("record")
        back_up(first_start, scratch / "backup")
        restore(scratch / "backup", scratch / "data")
        return scratch / "data"

    return copy


@pytest.fixture
def data_dir(new_data_dir):
    return new_data_dir()


@pytest.fixture
def kb(data_dir):
    with _open(data_dir) as opened:
        yield opened


@pytest.fixture(scope="session")
def bundled_kb(new_data_dir):
    """For tests that change nothing."""
    with _open(new_data_dir()) as opened:
        yield opened


@pytest.fixture
def server(data_dir):
    with Server(data_dir, query_workers=1) as running:
        yield running


@pytest.fixture(scope="session")
def bundled_server(new_data_dir):
    """For tests that change nothing."""
    with Server(new_data_dir()) as running:
        yield running
