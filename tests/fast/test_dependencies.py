"""The tests run on the versions in constraints.txt, so only those are known to work."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_lowest_versions_allowed_are_those_that_are_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = [*project["dependencies"], *project["optional-dependencies"]["cluster"]]
    bounds = dict(re.fullmatch(r"([\w-]+)(?:\[\w+\])?>=(\S+)", one).groups() for one in required)
    pinned = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text()))
    assert bounds == {name: pinned[name.lower()] for name in bounds}
