"""Other methods on a task, as a user meets them."""

import json

import numpy as np
import pytest

from analytics import CLASSIFIERS
from app.data import bundled
from app.readers.expression import read_expression
from tests.made_up import MARKERS, MadeUp
from tests.running import Server, cnskb

TASK = "/api/tasks/lab-kind"
MARKER_NAMES = {f"spot_{index}" for index in range(3 * MARKERS)}


@pytest.fixture(scope="module")
def lab(new_data_dir):
    with Server(new_data_dir(), query_workers=1) as server:
        assert server.finished(MadeUp(genes=150).post(server))["status"] == "done"
        yield server


def test_a_comparison_reaches_rest_the_graph_and_a_plot(lab, tmp_path):
    plot = tmp_path / "plot.html"
    options = "--classifier knn --classifier pod --selector snr --selector t-test --format json"
    printed = cnskb(lab.data_dir, "compare", "lab-kind", *options.split(), "--plot", plot).stdout
    served = lab.http.get(f"{TASK}/comparison").json()
    assert json.loads(printed)["items"] == [served]
    assert len(served["results"]) == 4
    assert all(one["interval"][0] < one["balanced_accuracy"] == 1 for one in served["results"])
    scores = lab.select("SELECT ?c ?s { [] a cns:MethodScore ; cns:classifier ?c ; cns:selector ?s }")
    assert {(row["c"], row["s"]) for row in scores} == {
        (c, s) for c in ("knn", "pod") for s in ("snr", "t-test")
    }
    assert len(lab.select("SELECT ?a { ?a a cns:AgreedGene }")) == len(served["agreed"]) >= 2 * MARKERS
    assert {one["feature"]["name"] for one in served["agreed"][:20]} <= MARKER_NAMES
    assert "t-test" in plot.read_text("utf-8")


def test_a_panel_is_a_few_markers_and_is_in_the_graph(lab):
    posted = lab.http.post(f"{TASK}/panel", params={"classifier": "naive-bayes", "tolerance": 0.05})
    assert lab.finished(posted)["status"] == "done"
    panel = lab.http.get(f"{TASK}/panel").json()
    assert {one["name"] for one in panel["features"]} <= MARKER_NAMES
    assert len(panel["features"]) <= 5
    assert panel["beats_chance"] and "naive-bayes" in panel["protocol"] and "5 points" in panel["protocol"]
    assert lab.select("SELECT ?n { [] a cns:GenePanel ; cns:panel_size ?n }") == [
        {"n": str(len(panel["features"]))}
    ]
    assert len(lab.select("SELECT ?p { ?p a cns:PanelPoint }")) == len(panel["curve"])


def test_a_task_can_use_another_selector(lab):
    assert lab.finished(lab.http.patch(TASK, json={"selector": "two-phase"}))["status"] == "done"
    assert lab.http.get(TASK).json()["settings"]["selector"] == "two-phase"
    posted = MadeUp(genes=150).posted("new", "blue")
    asked = {"task": "lab-kind", "second_opinion": CLASSIFIERS}
    (item,) = lab.http.post("/api/diagnose", params=asked, json=posted).json()["items"]
    assert item["best"] == "blue"
    assert item["second_opinions"] == [{"classifier": c, "best": "blue", "agrees": True} for c in CLASSIFIERS]


def test_rules_name_genes_and_a_task_at_chance_has_none(lab):
    rules = lab.http.get("/api/tasks/tumour-type/rules").json()["rules"]
    broadest = next(one["rule"] for one in rules if one["class"] == "medulloblastoma")
    assert "INSM1 is high" in broadest and "THEN medulloblastoma" in broadest
    assert lab.http.get("/api/tasks/outcome/rules").json()["rules"] == []


@pytest.mark.parametrize(
    ("method", "path", "message"),
    [
        ("POST", "comparison?classifier=forest", "svm"),
        ("POST", "panel?selector=lasso", "t-test"),
        ("POST", "panel?classifier=forest", "svm"),
        ("POST", "panel?tolerance=5", "tolerance"),
        ("GET", "rules?genes=0", "genes"),
    ],
)
def test_a_wrong_option_is_named(lab, method, path, message):
    response = lab.http.request(method, f"{TASK}/{path}")
    assert response.status_code == 422
    assert message in response.text


def test_a_plot_that_cannot_be_saved_is_refused_before_the_work(tmp_path):
    assert ".html" in cnskb(tmp_path, "panel", "tumour-type", "--plot", "plot.png", fails=True).stderr
    assert not list(tmp_path.iterdir())


def test_hubs_are_genes_of_the_bgo_and_not_the_detection_floor(lab):
    networks = lab.items("/api/tasks/tumour-type/networks")
    assert {one["class"] for one in networks} == {"medulloblastoma", "glioma", "rhabdoid", "pnet"}
    assert np.median([abs(edge["correlation"]) for one in networks for edge in one["edges"]]) < 0.95
    assert lab.select("SELECT ?gene { [] a bgo:GeneNetwork ; bgo:has_hub ?gene } LIMIT 1")
    rates = [float(row["q"]) for row in lab.select("SELECT ?q { [] a cns:Coexpression ; cns:fdr ?q }")]
    said = lab.select("SELECT ?a ?b { ?a bgo:coexpressed_with ?b }")
    assert 0 < len(said) <= 2 * sum(rate <= 0.25 for rate in rates) < 2 * len(rates)


@pytest.mark.parametrize(
    ("cohort", "truth"),
    [("atrt_johann2016", "rhabdoid"), ("glioma_freije2004", "glioma"), ("mb_gse109401", "medulloblastoma")],
)
def test_second_opinions_hold_on_another_platform(bundled_kb, real_data, cohort, truth):
    expression = read_expression(real_data / "cohorts" / cohort / "expression.tsv.gz")
    found = bundled_kb.diagnoses.diagnose(
        expression, "tumour-type", second_opinions=["svm", "knn", "weighted-voting"]
    )
    answers = [one.best for item in found if item.call for one in item.second_opinions if one.best]
    assert len(answers) >= len(found)
    for item in found:
        warned = any("second opinions" in note for note in item.notes)
        assert warned == bool(item.second_opinions and not item.call)
    assert answers.count(truth) >= 0.9 * len(answers)


def test_no_second_opinion_is_given_where_the_task_cannot_judge(bundled_kb):
    example = read_expression(bundled.EXAMPLE)
    for task in ("outcome", "histology"):
        assert bundled_kb.diagnoses.diagnose(example, task, second_opinions=["svm"])[0].second_opinions == ()
