"""The diagnosis report: what its first screen claims, and what it must not."""

import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from analytics.diagnosis.results import ArmDeviation
from analytics.evaluation.performance import Validation
from app.data.bundled import EXAMPLE
from app.server.web.reports import report_on_file, report_on_stored
from app.server.web.saved import report_file
from tests.made_up import MadeUp
from tests.running import cnskb
from tests.system.app.web.browsing import batch, click, diagnose, downloaded, drawn, rows_of

SHH = "Medulloblastoma, SHH-activated"


@pytest.fixture(scope="module")
def example(bundled_kb):
    expression = bundled_kb.diagnoses.read(EXAMPLE)
    return expression, *bundled_kb.diagnoses.diagnose(expression)


@pytest.fixture
def opened(page, tmp_path):
    def open_(report):
        (file := tmp_path / "report.html").write_text(report_file(report), "utf-8")
        page.goto(file.as_uri())
        return page

    return open_


def test_the_first_screen_has_the_diagnosis_its_path_its_record_and_its_markers(page, site, example):
    _, found = example
    calls = site.http.get("/api/tasks/cns").json()["performance"]["calls"]
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto("/diagnose?example")
    expect(page.locator(".verdict .call")).to_have_text(SHH)
    expect(page.locator(".path tbody th")).to_have_text(["Medulloblastoma", SHH])
    expect(page.locator(".path .record")).to_contain_text(
        [f"{calls[label]['found']:,} of {calls[label]['called']:,}" for label in found.path]
    )
    for words in ("A real tumour", "unseen studies", "no finer class", "GLI1", "inferred from expression"):
        expect(page.locator("#result").get_by_text(words).first).to_be_in_viewport()
    markers = rows_of(downloaded(page, "Download Established markers as TSV"))
    assert [(row["gene"], float(row["percentile"])) for row in markers] == [
        (one.symbol, one.percentile) for it in found.levels() for one in it.markers if one.label == it.call
    ]
    genes = rows_of(downloaded(page, "Download Important genes as TSV"))
    assert [row["feature"] for row in genes] == [gene.feature for gene in found.important_genes]
    expect(page.locator(".level")).to_have_count(2)
    expect(drawn(page, "Place among the reference")).to_contain_text("this sample")
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")


def test_a_task_with_samples_rings_the_neighbours_on_its_map(opened, bundled_kb, example):
    expression, _ = example
    (found,) = bundled_kb.diagnoses.diagnose(expression, "tumour-type")
    page = opened(report_on_file(bundled_kb, expression, [found]))
    expect(page.locator(".verdict .call")).to_have_text(["medulloblastoma", "No call"])
    expect(page.locator(".path").first).to_contain_text("unseen samples")
    points = drawn(page, "Place among the reference").locator(".trace .point")
    expect(points).to_have_count(42 + len(found.neighbours) + 1)
    neighbours = rows_of(downloaded(page, "Download Nearest reference samples as TSV"))
    assert [row["id"] for row in neighbours] == [one.id for one in found.neighbours]


def test_only_the_example_is_described_as_the_example(bundled_kb, example):
    expression, found = example
    assert report_on_file(bundled_kb, expression, [found]).is_example
    assert not report_on_file(
        bundled_kb, replace(expression, values=expression.values + 1), [found]
    ).is_example


def test_a_partial_call_says_why_it_stopped_and_arms_are_marked_as_inferred(opened, bundled_kb, example):
    expression, found = example
    reason = "No class is probable enough: medulloblastoma-shh has 55% and medulloblastoma-wnt 40%."
    lower = replace(found.subtasks[0], call=None, refusal="uncertain", reason=reason)
    arms = (ArmDeviation("6p", -0.4, "loss"), ArmDeviation("7p", 0.1, None), ArmDeviation("17q", 0.3, "gain"))
    partial = replace(found, path=found.path[:1], diagnosis=found.call, subtasks=(lower,), arms=arms)
    page = opened(report_on_file(bundled_kb, expression, [partial]))
    expect(page.locator(".verdict .call")).to_have_text("Medulloblastoma not further classified")
    expect(page.locator(".stop")).to_contain_text(f"{SHH} has 55%")
    expect(page.locator(".arms")).to_contain_text("inferred from expression")
    expect(page.locator(".changes")).to_have_text("Suggests gain: 17q Suggests loss: 6p")
    middle = page.locator(".chromosomes .gain").bounding_box()
    assert page.locator(".chromosomes .loss").bounding_box()["y"] == pytest.approx(
        middle["y"] + middle["height"], abs=1
    )
    assert page.inner_text(".answer").count(SHH) == 1


def test_no_call_leads_with_its_reason_and_shows_nothing_of_the_nearest_class(opened, bundled_kb, example):
    expression, _ = example
    shuffled = replace(expression, values=np.random.default_rng(0).permuted(expression.values, axis=1))
    (found,) = bundled_kb.diagnoses.diagnose(shuffled)
    page = opened(report_on_file(bundled_kb, shuffled, [found]))
    expect(page.locator(".verdict .call")).to_have_text("No call")
    expect(page.locator(".verdict .reason")).to_have_text(found.reason)
    assert found.best
    assert not re.search(f"%|{found.best}", page.inner_text(".answer"), re.IGNORECASE)
    expect(page.locator(".answer figure:visible")).to_have_count(0)


def test_a_validation_stands_beside_the_path(bundled_kb, example):
    expression, found = example
    report = report_on_file(bundled_kb, expression, [found])
    ((answer,),) = report.samples
    task = answer.measured
    calls = {found.call: replace(task.performance.calls[found.call], found=17, called=19)}
    validation = Validation(
        "ours", "kind", task.model_version, replace(task.performance, calls=calls), (), 0, ()
    )
    answer = replace(answer, measured=task.model_copy(update={"validations": (validation,)}))
    html = report_file(replace(report, samples=[[answer]]))
    assert "Validated on ours, where calls of Medulloblastoma were right for 17 of 19" in html


def test_a_stale_diagnosis_has_nothing_of_the_new_model(kb, opened, tmp_path):
    made_up = MadeUp()
    matrix, table = made_up.written(tmp_path)
    cnskb(kb.settings.data_dir, "add", "lab", matrix, "--samples", table, "--label", "kind")
    new = replace(kb.diagnoses.read(matrix).only(0), samples=("new",), values=made_up.draw("red")[None])
    kb.diagnoses.store(new, "lab-kind")
    page = opened(report_on_stored(kb, kb.samples.get("new")))
    expect(page.locator(".record")).to_have_count(1)
    expect(page.locator(".plot")).to_have_count(1)

    assert not kb.jobs.wait(kb.tasks.refit("lab-kind", "t-test").id).error
    page = opened(report_on_stored(kb, kb.samples.get("new")))
    expect(page.locator(".verdict .call")).to_have_text("red")
    expect(page.locator(".verdict")).to_contain_text("stale")
    expect(page.locator(".record, .plot, td.strip")).to_have_count(0)
    assert kb.tasks.get("lab-kind").model_version not in page.content()


def test_a_refit_on_a_panel_does_not_borrow_the_record_of_the_whole_task(bundled_kb, example):
    expression, _ = example
    (found,) = bundled_kb.diagnoses.diagnose(expression, "tumour-type")
    on_panel = replace(found, coverage=replace(found.coverage, shared=30, reference=30))
    answers = (report_on_file(bundled_kb, expression, [one]).samples[0][0] for one in (found, on_panel))
    assert [bool(answer.calls(found.call)) for answer in answers] == [True, False]


def test_a_batch_has_each_path_and_counts_by_class(page):
    diagnose(page, batch("a", "b"))
    counts = rows_of(downloaded(page, "Download Counts by class as TSV"))
    assert [tuple(row.values()) for row in counts] == [
        ("medulloblastoma", "2", "0"),
        ("medulloblastoma-shh", "2", "2"),
    ]
    expect(page.locator(".calls .steps")).to_have_text(
        [re.compile(r"medulloblastoma\s.*%.*medulloblastoma-shh\s.*%")] * 2
    )
    click(page, "b")
    expect(page.locator("#chosen .call")).to_have_text(SHH)


def test_the_command_leads_with_the_diagnosis_in_full_and_its_path(tmp_path):
    first, second, *_ = cnskb(tmp_path, "diagnose", EXAMPLE).stdout.splitlines()
    assert first == f"example, cns: {SHH}"
    assert re.fullmatch(r" +Path: +medulloblastoma \(>?\d+%\) > medulloblastoma-shh \(>?\d+%\)", second)
