"""Forms do what they were asked, or say why not, and bring the outcome into view."""

import re

import pytest
from playwright.sync_api import expect

from app.data.bundled import EXAMPLE
from tests.system.app.web.browsing import (
    READ_TOKEN,
    batch,
    click,
    confirmed,
    diagnose,
    downloaded,
    rows_of,
    store,
    was_refused,
)


def posted(site):
    return [sample["name"] for sample in site.items("/api/samples", study="posted")]


def test_recording_a_class_and_diagnosing_again_show_their_result(page, site):
    page.goto(f"/samples/{store(site, 'patient')[0]}")
    page.locator("form[data-api$='/confirm']").first.get_by_label("CNS tumour").select_option("ependymoma")
    click(page, "Record")
    expect(page.locator("#flash")).to_contain_text("recorded")
    expect(page.locator("#flash")).to_be_in_viewport()
    expect(page.locator(".facts").get_by_text("Ependymoma")).to_be_in_viewport()
    click(page, "Take it off")
    expect(page.locator(".facts")).not_to_contain_text("Ependymoma")

    page.get_by_label("With the present model of").select_option("histology")
    click(page.locator("main"), "Diagnose")
    expect(page.locator("#flash")).to_contain_text("diagnosed again")
    expect(page.locator("#flash")).to_be_in_viewport()
    expect(page.locator("#answer-histology .call")).to_be_in_viewport()


def test_a_pasted_sample_whose_name_is_taken_is_renamed(page, site):
    store(site, "pasted")
    page.goto("/diagnose")
    values = "gene\tpasted\n" + EXAMPLE.read_text("utf-8").partition("\n")[2]
    page.get_by_label("Or paste the values").evaluate("(field, text) => { field.value = text }", values)
    click(page.locator("#diagnose"), "Diagnose")
    click(page, "Store")
    page.get_by_label("New name for pasted").fill("second")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("second")
    assert posted(site) == ["pasted", "second"]
    was_refused(page, 409)


def test_a_batch_renames_one_taken_name_and_skips_another(page, site):
    store(site, "a", "b")
    diagnose(page, batch("a", "b", "c"))
    click(page, "Store all")
    page.get_by_label("New name for b").fill("b again")
    click(page, "Store, and skip the names that are taken")
    expect(page.locator("#flash")).to_contain_text("Skipped, since the name is taken: 1.")
    assert posted(site) == ["a", "b", "b again", "c"]
    was_refused(page, 409)


def test_a_second_ontology_of_the_same_file_name_is_kept_under_another(page, site):
    file = {"name": "cnskb.ttl", "mimeType": "text/turtle", "buffer": b'<urn:a> <urn:b> "c" .'}
    site.http.post("/api/ontologies", files={"file": (file["name"], file["buffer"])}).raise_for_status()
    page.goto("/ontology")
    page.get_by_label("OWL file").set_input_files(file)
    click(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("give another name")
    was_refused(page, 409)
    page.get_by_label("Keep it as").fill("second")
    click(page, "Import")
    expect(page.get_by_role("cell", name="second")).to_be_in_viewport()
    for name in ("cnskb.ttl", "second"):
        site.http.delete(f"/api/ontologies/{name}").raise_for_status()


def test_stored_samples_are_renewed_and_deleted_in_bulk(page, site):
    ids = store(site, "a", "b", "c")
    page.goto("/samples?study=posted")
    click(page, "Delete")
    expect(page.get_by_role("alert")).to_have_text("Tick at least one sample.")
    for name in "ac":
        page.get_by_label(f"Choose {name}").check()
    page.get_by_label("With the present model of").select_option("outcome")
    click(page, "Diagnose again")
    expect(page.locator("#flash")).to_contain_text("diagnosed again")
    assert [one["name"] for one in site.items("/api/samples", study="posted", task="outcome")] == ["a", "c"]

    refused = site.http.request("DELETE", "/api/samples", json={"samples": [*ids, "Brain_MD_12"]})
    assert (refused.status_code, posted(site)) == (403, ["a", "b", "c"])
    page.get_by_label("Choose a").check()
    page.get_by_label("Every posted sample that matches").check()
    questions = confirmed(page, "Delete")
    expect(page.locator("#flash")).to_contain_text("erased")
    assert ("Erase 3 " in questions[0], posted(site)) == (True, [])


def test_the_call_filter_offers_no_call_and_only_classes_that_can_be_called(page, site):
    store(site, "called")
    few = {"name": "few genes", "expression": {"INSM1": 11.2, "GFAP": 4.1, "ZIC1": 12.6}}
    site.http.post("/api/samples", json=few).raise_for_status()
    page.goto("/samples?study=posted")
    offered = page.locator("[name=call] option").all_text_contents()
    classes = [one for task in site.items("/api/tasks") for one in task["tree"]]
    assert set(offered) == {"any", *(one["id"] for one in classes if one["called"]), "no call"}
    assert {"glioblastoma", "pnet"} <= set(offered)
    assert not {"craniopharyngioma", "desmoplastic", "dead"} & set(offered)
    page.locator("[name=call]").select_option("no call")
    click(page, "Filter")
    expect(page.locator("tbody td.name a")).to_have_text(["few genes"])


@pytest.mark.parametrize("width", [1100, 375])
def test_a_long_name_leaves_the_calls_in_view(page, site, width):
    store(site, "x" * 200)
    page.set_viewport_size({"width": width, "height": 700})
    page.goto("/samples?study=posted")
    box = page.locator("tbody .class").bounding_box()
    assert box["x"] + box["width"] <= width


def test_a_comparison_of_no_method_is_not_run(page, site):
    before = site.items("/api/jobs")
    page.goto("/tasks/histology?view=methods")
    page.locator("[type=checkbox][name=classifier]").evaluate_all(
        "boxes => boxes.forEach((box) => box.click())"
    )
    click(page, "Run the comparison")
    expect(page.get_by_role("alert")).to_have_text("Tick at least one classifier.")
    assert site.items("/api/jobs") == before


def test_a_job_is_followed_through_failed_requests_and_a_weak_panel_is_explained(page):
    failures = [lambda route: route.abort(), lambda route: route.fulfill(status=502)]
    page.route("**/api/jobs/*", lambda route: failures.pop(0)(route), times=len(failures))
    page.goto("/tasks/outcome?view=methods")
    page.locator("select[name=classifier]").select_option("knn")
    click(page, "Find the panel")
    expect(page.get_by_text("This panel is not far enough")).to_contain_text(
        "must start above 60", timeout=120_000
    )
    expect(page.get_by_text("This panel is not far enough")).to_be_in_viewport()
    was_refused(page, "ERR_FAILED", 502)
    page.goto("/cohorts")
    expect(page.locator("tbody time").first).to_have_text(re.compile(r"\d+ \w+ \d{4}, \d\d:\d\d"))
    assert float(rows_of(downloaded(page, "Download Recent jobs as TSV"))[0]["seconds"]) > 0


def test_a_syntax_error_is_marked_at_its_line(page):
    page.goto("/query")
    page.get_by_label("SPARQL").fill("SELECT * {\n  ?s ?p ?n\n  FILTER(?n == 3)\n  ?s a ?c\n}")
    expect(page.locator(".numbered span")).to_have_text(list("12345"))
    click(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("Write `=` to compare")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator(".numbered [aria-current]")).to_have_text("3")


def test_survival_takes_an_attribute_before_an_alias_and_an_alias_is_always_said(page):
    page.goto("/tasks/outcome?view=survival")
    page.get_by_label("Its name").fill("sex")
    click(page, "Draw the curves")
    expect(page.locator(".plot strong")).to_have_text("Survival by sex")
    for path in (
        "/tasks/outcome?view=survival&name=trkc",
        "/genes/trkc",
        "/samples?gene=trkc",
        "/search?q=trkc",
    ):
        page.goto(path)
        expect(page.get_by_text("'trkc' was read as an alias of the gene NTRK3")).to_be_visible()
    page.goto("/genes/ntrk3")
    expect(page.get_by_text("was read as an alias")).to_have_count(0)


def test_an_alias_that_genes_share_leads_to_them(page):
    page.goto("/genes/p16")
    expect(page.locator("main").get_by_text("CDKN2A", exact=True)).to_be_visible()


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/atlas",
        "/tasks",
        "/tasks/cns?view=performance",
        "/cohorts",
        "/samples?name=nothing",
        "/samples",
        "/ontology",
    ],
)
def test_a_read_only_user_is_offered_no_change(page, site, path):
    store(site, "stored")
    page.context.add_cookies([{"name": "cnskb_token", "value": READ_TOKEN, "url": site.url}])
    page.goto(path)
    expect(page.get_by_text("Your token is read-only")).to_be_visible()
    expect(page.locator("[data-api], :text('add a cohort'), :text('store it')")).to_have_count(0)
