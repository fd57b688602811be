"""The manual's commands run, its links lead somewhere, and it names every setting, route and command."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from app.cli.main import cli
from app.settings import Settings
from tests.running import environment

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)
    assert found
    return found


def printed(command, data_dir, folder):
    variables = environment(data_dir) | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "no_proxy": "127.0.0.1",
    }
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def follow(server, program, tmp_path):
    """Runs a page's `sh` blocks outside the checkout, and gives what each printed."""
    program("curl")

    def run(block):
        script = 'curl() { command curl --fail "$@"; }\n' + block.replace("localhost:8000", server.url)
        return printed([program("bash"), "-eo", "pipefail", "-c", script], server.data_dir, tmp_path)

    return lambda page: [run(block) for block in blocks(page, "sh")]


def test_the_readme(follow, tmp_path):
    (output,) = follow("README.md")
    assert "medulloblastoma\tOTX2\tOTX2" in output
    assert '"call":"medulloblastoma"' in output
    assert len(output.rpartition("gene\n")[2].splitlines()) >= 10
    assert "has_important_gene" in (tmp_path / "ontology.owl").read_text("utf-8")


def test_the_readme_shows_what_the_example_gives(data_dir, tmp_path):
    shown = blocks("README.md", "console")[0].splitlines()[2:]
    found = printed(
        ["bash", "-c", "cnskb example > example.tsv; cnskb diagnose example.tsv"], data_dir, tmp_path
    )
    assert len(shown) == 4
    assert all(line.removesuffix("...") in found for line in shown)


def test_the_tutorial(follow, tmp_path):
    diagnosis, relations, tasks, genes, queries, _, imported = follow("docs/tutorial.md")
    assert "beats chance" in tasks
    assert "MEOX2" in genes
    assert "Brain_MD_" in queries
    assert "example, cns: Medulloblastoma" in diagnosis
    assert "medulloblastoma" in (tmp_path / "example.html").read_text("utf-8")
    assert len(relations.rpartition("symbol\n")[2].splitlines()) >= 10
    assert "Brain_MD_12" not in (tmp_path / "shareable.owl").read_text("utf-8")
    assert "kept 0 triples" in imported


def test_the_python_examples(data_dir, tmp_path):
    output = printed(
        [sys.executable, "-c", "\n".join(blocks("docs/python.md", "python"))], data_dir, tmp_path
    )
    assert output.splitlines()[-1].startswith("medulloblastoma ")


def test_every_setting_is_documented_with_its_default():
    rows = re.findall(r"^\| `CNSKB_(\w+)` \| (.*?) ?\|", text_of("docs/operations.md"), re.MULTILINE)
    assert {name.lower(): default.replace(",", "") for name, default in rows} == {
        name: str(field.default) if isinstance(field.default, int | float | str) else ""
        for name, field in Settings.model_fields.items()
    }


def test_every_route_and_command_is_documented(bundled_server):
    manual = text_of("docs/api.md")
    paths = bundled_server.http.get("/openapi.json").json()["paths"]
    assert [path for path in paths if f" {path}`" not in manual] == []
    commands = [command.name for command in cli.registered_commands]
    assert [name for name in commands if not re.search(rf"`cnskb {name}\b", manual)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text_of(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of("README.md")] == []
