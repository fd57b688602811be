"""The commands, called in this process. The manual's tests run the installed one."""

import json
import subprocess
import sys

import pytest

from app.cli.main import run
from app.data.bundled import EXAMPLE
from tests.made_up import MadeUp


@pytest.fixture
def cnskb(data_dir, monkeypatch, capfd):
    """Gives standard output, or standard error if the command is expected to fail."""
    monkeypatch.setenv("CNSKB_DATA_DIR", str(data_dir))

    def call(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["cnskb", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            run()
        output, errors = capfd.readouterr()
        assert bool(ended.value.code) == fails, errors
        return errors if fails else output

    return call


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "app.cli.main", "--help"], capture_output=True, text=True
    )
    assert "diagnose" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    heavy = {
        "fastapi",
        "numpy",
        "owlready2",
        "pandas",
        "pydantic",
        "pyoxigraph",
        "rdflib",
        "scipy",
        "sklearn",
    }
    assert not imported & heavy


@pytest.mark.parametrize(
    ("command", "address", "shown"),
    [
        ("tasks", "/api/tasks", "tumour-type"),
        ("cohorts", "/api/cohorts", "pomeroy-b"),
        ("samples --gene INSM1", "/api/samples?gene=INSM1", "medulloblastoma"),
        ("genes tumour-type --class glioma", "/api/tasks/tumour-type/discriminant-genes?class=glioma", "up"),
        ("enrichment tumour-type", "/api/tasks/tumour-type/enrichment", "GO:"),
        ("survival outcome", "/api/tasks/outcome/survival", "sex"),
        ("treatments outcome", "/api/tasks/outcome/treatments", "Association only"),
        ("networks histology", "/api/tasks/histology/networks", "classic"),
    ],
)
def test_a_list_is_the_same_as_by_rest(cnskb, bundled_server, command, address, shown):
    assert shown in cnskb(*command.split())
    assert json.loads(cnskb(*command.split(), "--format", "json")) == bundled_server.http.get(address).json()
    as_tsv = bundled_server.http.get(address, headers={"Accept": "text/tab-separated-values"})
    assert cnskb(*command.split(), "--format", "tsv") == as_tsv.text


def test_a_cohort_that_is_downloaded_can_be_added_again(cnskb, tmp_path):
    lab = MadeUp(("-", "=2", "\x1b[31m+"))
    matrix, table = lab.written(tmp_path)
    assert "lab-kind" in cnskb("add", "lab", matrix, "--samples", table, "--label", "kind")
    assert "exists" in cnskb("download", "table", "lab", matrix, fails=True)
    matrix, table = tmp_path / "values.tsv", tmp_path / "labels.tsv"
    cnskb("download", "cohort", "lab", matrix)
    cnskb("download", "table", "lab", table)
    cnskb("add", "again", matrix, "--samples", table, "--label", "kind")
    first, second = (
        json.loads(cnskb("evaluate", task, "--format", "json"))["items"][0]
        for task in ("lab-kind", "again-kind")
    )
    assert (first["classes"], first["performance"]) == (second["classes"], second["performance"])
    assert "\x1b" not in cnskb("diagnose", matrix, "--task", "lab-kind")
    cnskb("delete", "cohort", "lab", "--yes")
    assert "lab-kind" not in cnskb("tasks")


def test_a_stored_sample_is_shown_confirmed_and_downloaded(cnskb, tmp_path):
    cnskb("diagnose", EXAMPLE, "--store")
    cnskb("confirm", "example", "medulloblastoma")
    assert "cns: medulloblastoma" in cnskb("samples", "--study", "posted")
    assert "Important genes" in cnskb("samples", "example")
    cnskb("download", "sample", "example", tmp_path / "back.tsv")
    assert cnskb("diagnose", tmp_path / "back.tsv") == cnskb("diagnose", EXAMPLE)


def test_a_failure_is_one_line_that_names_its_cause(cnskb, tmp_path, monkeypatch):
    (tmp_path / "empty").touch()
    for command, cause in (
        (["genes", "type"], "'tumour-type'"),
        (["diagnose", tmp_path / "empty"], "empty"),
        (["query", "SELECT nothing"], "line 1"),
        (["query", "missing.rq"], "no file or example"),
        (["download", "cohort", "pomeroy-a", tmp_path / "a.xlsx"], "a.tsv"),
        (["export", tmp_path / "out.pdf"], ".owl"),
        (["export", tmp_path / "nowhere" / "out.owl"], "no folder"),
        (["fetch", "pomeroy", "--from", tmp_path], "Dataset_A"),
        (["restore", tmp_path / "empty"], "already holds a database"),
        (["tasks", "--data-dir", tmp_path / "empty"], "cannot be used"),
    ):
        (line,) = cnskb(*command, fails=True).splitlines()
        assert line.startswith("Error: ")
        assert cause in line
    assert ".html" in cnskb("diagnose", EXAMPLE, "--report", tmp_path / "empty", fails=True)
    monkeypatch.setenv("CNSKB_MAX_CELLS", "many")
    assert "CNSKB_MAX_CELLS" in cnskb("tasks", fails=True)


def test_a_query_may_give_a_very_long_cell(cnskb):
    assert len(cnskb("query", "SELECT (GROUP_CONCAT(STR(?s)) AS ?all) { ?s a [] FILTER isIRI(?s) }")) > 2**17
