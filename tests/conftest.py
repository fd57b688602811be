import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real cohorts and files, which may not be redistributed."""
    folder = os.environ.get("CNSKB_TEST_DATA")
    if not folder:
        pytest.skip("CNSKB_TEST_DATA does not name the folder of real data")
    return Path(folder)


@pytest.fixture(scope="session")
def program():
    """Finds an outside program, or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")
