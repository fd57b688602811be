"""The container files, as far as they can be checked with no Docker engine."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from app.server.access import TOKEN_FILE, Access
from app.settings import Settings

ROOT = Path(__file__).parents[3]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


@pytest.fixture(scope="module")
def services():
    """The services as Compose resolves them, given its options and variables."""
    plugin = ["docker", "compose"]
    if shutil.which("docker-compose"):
        command = ["docker-compose"]
    elif shutil.which("docker") and not subprocess.run([*plugin, "version"], capture_output=True).returncode:
        command = plugin
    else:
        pytest.skip("Docker Compose is not installed")

    def resolve(*options, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("CNSKB_")}
        arguments = [*command, "--env-file", os.devnull, *options, "config", "--format", "json"]
        return json.loads(subprocess.check_output(arguments, cwd=ROOT, env=inherited | variables))["services"]

    return resolve


def test_by_default_the_service_runs_alone_with_its_data_in_a_volume(services):
    [(name, service)] = services().items()
    [volume] = service["volumes"]
    assert name == "cnskb"
    assert volume["type"] == "volume"
    assert f"CNSKB_DATA_DIR={volume['target']} " in DOCKERFILE
    assert "user" not in service
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE) == ["cnskb"]


def test_the_profile_publishes_on_loopback_and_keeps_dask_to_itself(services):
    scaled = services("--profile", "scale", CNSKB_PUBLISH_PASSWORD="secret")
    hosts = {name: [port["host_ip"] for port in one.get("ports", [])] for name, one in scaled.items()}
    assert hosts == {"cnskb": ["127.0.0.1"], "store": ["127.0.0.1"], "scheduler": [], "worker": []}
    assert {name for name in scaled if "cluster" in scaled[name]["networks"]} == scaled.keys() - {"store"}
    assert scaled["store"]["environment"]["DBA_PASSWORD"] == "secret"
    assert scaled["cnskb"]["environment"]["CNSKB_PUBLISH_PASSWORD"] == "secret"


@pytest.mark.parametrize("given", [{}, {"CNSKB_TOKEN": "chosen"}], ids=["generated", "chosen"])
def test_the_container_always_needs_a_token(services, monkeypatch, tmp_path, given):
    variables = dict(re.findall(r"(CNSKB_\w+)=(\S+)", DOCKERFILE)) | services(**given)["cnskb"]["environment"]
    assert {name.removeprefix("CNSKB_").lower() for name in variables} <= Settings.model_fields.keys()
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    settings = Settings(data_dir=tmp_path)
    access = Access.of(settings)
    assert settings.dask_scheduler is None
    assert access.right_of("") is None
    assert access.right_of(given.get("CNSKB_TOKEN") or (tmp_path / TOKEN_FILE).read_text().strip()) == "write"


def test_the_health_check_passes_on_a_running_server(services, bundled_server):
    *_, check = services()["cnskb"]["healthcheck"]["test"]
    check = check.replace(str(Settings.model_fields["port"].default), bundled_server.url.rpartition(":")[2])
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
    assert subprocess.run([sys.executable, "-c", check.replace("/health", "/api/absent")]).returncode == 1


def test_the_build_context_has_what_the_package_needs_and_no_more():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    needed = {*packages, project["project"]["readme"], "pyproject.toml", "constraints.txt", "LICENSE"}
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in rules
    assert {rule[1:] for rule in rules if rule.startswith("!")} == needed
