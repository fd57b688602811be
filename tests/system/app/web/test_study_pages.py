"""A lab's study from the pages: a task of several cohorts, its validation, survival, and its shared model."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.made_up import MadeUp, tsv
from tests.system.app.web.browsing import click, confirmed, downloaded, drawn, rows_of, was_refused

COHORTS = ("north wing", "south <b>", "east")
FAMILIES = {"red": "warm", "orange": "warm", "green": "cold", "blue": "cold"}
VIEWS = ("genes", "map", "performance", "functions", "survival", "methods", "model")


@pytest.fixture(scope="module")
def cohorts(site):
    """Three unlabelled cohorts, whose tables have a tree of classes. The warm family dies sooner."""
    made, random = MadeUp(tuple(FAMILIES), each=24), np.random.default_rng(1)
    for place, cohort in enumerate(COHORTS):
        names = list(made.labels)[place :: len(COHORTS)]
        matrix = [("gene", *names), *zip(made.features, *map(made.values.get, names), strict=True)]
        table = [("sample", "family", "kind", "hospital", "sex", "os_months", "status")]
        for row, name in enumerate(names):
            family = FAMILIES[made.labels[name]]
            months = round(random.exponential(12 if family == "warm" else 80), 1) + 1
            cells = (family, made.labels[name], f"hospital {place}", ("male", "female")[row % 2])
            table.append((name, *cells, min(months, 90), "dead" if months < 90 else "alive"))
        files = {"expression": ("matrix.tsv", tsv(matrix)), "samples": ("table.tsv", tsv(table))}
        assert not site.finished(site.http.post("/api/cohorts", data={"name": cohort}, files=files))["error"]
    yield
    for task in site.items("/api/tasks"):
        if set(task["cohorts"]) <= set(COHORTS) and task["id"] != "cns":
            site.http.delete(f"/api/tasks/{task['id']}").raise_for_status()
    for cohort in COHORTS:
        site.http.delete(f"/api/cohorts/{cohort}").raise_for_status()


def visit_each_view(page, task):
    for view in VIEWS:
        assert page.goto(f"/tasks/{task}?view={view}").status == 200
        expect(page.locator(".error")).to_have_count(0)


def test_a_task_of_several_cohorts_is_made_validated_shared_and_deleted(page, site, cohorts, tmp_path):
    page.goto("/tasks")
    page.get_by_label("Name of the task").fill("my tree")
    page.get_by_label("Label column", exact=True).fill("family")
    page.get_by_label("Finer label column").fill("kind")
    page.get_by_label("Study column").fill("hospital")
    click(page, "Make the task")
    expect(page.get_by_role("alert")).to_have_text("Tick at least one cohort.")
    for cohort in COHORTS[:2]:
        page.get_by_role("checkbox", name=cohort).check()
    click(page, "Make the task")
    expect(page.locator("h1")).to_contain_text("my tree")
    task = site.http.get("/api/tasks/my tree").json()
    assert (task["cohorts"], task["study_column"]) == (list(COHORTS[:2]), "hospital")
    assert {one["id"]: one["parent"] for one in task["tree"] if one["parent"]} == FAMILIES

    page.get_by_role("combobox", name="Cohort", exact=True).select_option("east")
    click(page, "Validate")
    expect(page.locator("#flash")).to_be_in_viewport()
    measures = {row["measure"]: row for row in rows_of(downloaded(page, "Download Measures as TSV"))}
    assert (measures["Samples"]["value"], measures["Samples"]["on_east_by_kind"]) == ("64", "32")
    click(page, "On east, by kind")
    for plot in ("Confusion matrix", "ROC curves", "Calibration"):
        drawn(page, plot)
    for path in ("/", "/tasks/my tree", "/cohorts/north wing"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text("Validated on east: right for 32 of 32")
    page.goto("/tasks")
    expect(page.get_by_role("row", name="my tree")).to_contain_text("east: ")
    page.goto("/tasks/my tree?class=red")
    drawn(page, "Best genes in each class")
    visit_each_view(page, "my tree")

    downloaded(page, "Export the model").save_as(model := tmp_path / "model.zip")
    page.goto("/tasks")
    page.get_by_label("Name it").fill("theirs")
    page.get_by_label("Model file").set_input_files({"name": "a.zip", "mimeType": "", "buffer": b"no model"})
    click(page, "Import the model")
    expect(page.get_by_role("alert")).to_contain_text("not a cnskb model")
    was_refused(page, 422)
    page.get_by_label("Model file").set_input_files(model)
    click(page, "Import the model")
    expect(page.locator("#flash")).to_contain_text("The model is imported")
    page.goto("/tasks/theirs?view=survival")
    expect(page.locator(".empty")).to_contain_text("an imported model holds none")
    visit_each_view(page, "theirs")
    assert "theirs" in confirmed(page, "Delete the task")[0]
    expect(page.locator("#flash")).to_have_text("The task is erased.")
    assert site.http.get("/api/tasks/theirs").status_code == 404


def test_a_tree_on_one_cohort_draws_a_lower_level_by_its_own_classes(page, site, cohorts):
    asked = {"name": "one", "cohorts": ["east"], "label": ["family", "kind"]}
    assert not site.finished(site.http.post("/api/tasks", json=asked))["error"]
    page.goto("/tasks/one?class=red")
    expect(drawn(page, "Best genes by class").locator(".legendtext")).to_have_text(["orange", "red"])
    visit_each_view(page, "one")


def test_the_survival_of_a_cohort_without_labels(page, cohorts):
    page.goto("/cohorts/east")
    click(page, "Survival")
    expect(page.get_by_role("region", name="Log-rank tests")).to_contain_text("family")
    page.get_by_label("Its name").fill("spot_0")
    click(page, "Draw the curves")
    expect(drawn(page, "Survival by spot_0").locator(".legendtext")).to_have_text(
        ["high (n = 16)", "low (n = 16)"]
    )


def test_cox_regression_over_two_cohorts_has_a_forest_plot_and_the_figures_of_rest(page, site, cohorts):
    page.goto("/cohorts/east?view=cox")
    page.get_by_label("Genes").fill("spot_300, no_such_gene")
    page.get_by_role("group", name="Columns").get_by_label("family").check()
    page.get_by_text("Add other cohorts").click()
    page.get_by_label("north wing").check()
    click(page, "Fit the model")
    expect(page.get_by_role("alert")).to_contain_text("does not measure 'no_such_gene'")
    page.get_by_label("Genes").fill("spot_300")
    click(page, "Fit the model")
    expect(page.get_by_role("heading", name="OS of 64 patients")).to_be_in_viewport()
    expect(drawn(page, "Forest plot")).to_contain_text("family=warm")
    rows = rows_of(downloaded(page, "Download Hazard ratios as TSV"))
    ratios = site.items("/api/cohorts/east/cox", gene="spot_300", column="family", cohort="north wing")
    assert [float(row["hazard_ratio"]) for row in rows] == [one["hazard_ratio"] for one in ratios]
    assert float(rows[1]["hazard_ratio_low"]) > 1


def test_a_task_that_lost_its_model_says_why_and_takes_labels_again(page, site):
    assert not site.finished(MadeUp(("red", "blue"), each=3).post(site, "tiny"))["error"]
    sample = site.items("/api/samples", cohort="tiny")[0]
    site.http.post(f"/api/samples/{sample['id']}/confirm", json={"task": "tiny-kind", "class": None})
    for path in ("/tasks", "/cohorts/tiny", "/tasks/tiny-kind", "/tasks/tiny-kind?view=map"):
        page.goto(path)
        expect(page.get_by_text("no model yet")).to_be_visible()
    for path in ("/", "/cohorts", "/samples?task=tiny-kind", "/cohorts/tiny?view=cox", "/genes/spot_0"):
        assert page.goto(path).status == 200
    page.goto("/cohorts/tiny?view=survival")
    expect(page.locator(".empty")).to_contain_text("No follow-up")

    page.goto(f"/samples/{sample['id']}")
    page.get_by_label("Its name").fill("red")
    click(page, "Record this class")
    expect(page.locator("#flash")).to_contain_text("recorded")
    assert site.http.get("/api/tasks/tiny-kind").json()["classes"] == ["blue", "red"]
    site.http.delete("/api/cohorts/tiny").raise_for_status()
