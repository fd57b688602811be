"""A task's report, by command and by REST."""

from importlib.metadata import version

from playwright.sync_api import expect

from app.server.web.task_report import task_report_file
from tests.running import cnskb
from tests.system.app.web.browsing import downloaded, drawn, rows_of


def test_the_command_writes_every_figure_and_the_methods_into_one_file(page, site, tmp_path):
    cnskb(site.data_dir, "report", "histology", file := tmp_path / "paper.html", "--gene", "NTRK3")
    task = site.http.get("/api/tasks/histology").json()
    (ratio,) = site.items("/api/cohorts/pomeroy-b/cox", gene="NTRK3")
    page.goto(file.as_uri())
    for title in ("ROC curves", "Confusion matrix", "Heat map", "Volcano plot: classic", "Survival by class"):
        drawn(page, title)
    expect(drawn(page, "Forest plot")).to_contain_text("NTRK3")
    (row,) = rows_of(downloaded(page, "Download Hazard ratios as TSV"))
    assert round(float(row["hazard_ratio"]), 6) == round(ratio["hazard_ratio"], 6)
    for words in (task["model_version"], f"k = {task['settings']['k']}", f"numpy {version('numpy')}"):
        expect(page.locator(".methods")).to_contain_text(words)
    assert not page.locator("a[href^='/']").count()
    assert "--force" in cnskb(site.data_dir, "report", "histology", file, fails=True).stderr


def test_a_model_without_samples_has_a_report_that_says_what_it_lacks(site):
    answer = site.http.get("/api/tasks/cns/report").raise_for_status()
    assert "cns-report.html" in answer.headers["content-disposition"]
    assert all(words in answer.text for words in ("Heat map", "ROC curves", "without its samples"))
    assert 'href="/' not in answer.text.partition("<footer")[0]
    assert site.http.get("/api/tasks/cns/report", params={"gene": "MYC"}).status_code == 409


def test_the_usual_cox_model_never_explains_an_outcome_by_itself(bundled_kb):
    terms = {
        task: [one.term for one in bundled_kb.discovery.task_cox(task)] for task in ("histology", "outcome")
    }
    assert "class=desmoplastic" in terms["histology"]
    assert terms["outcome"] == [term for term in terms["histology"] if not term.startswith("class")] != []
    assert "Unreliable: too close to chance" in task_report_file(bundled_kb, "outcome")
