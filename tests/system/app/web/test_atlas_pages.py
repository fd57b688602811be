"""The atlas as installed: its tree, its classes, and a gene across them."""

import pytest
from playwright.sync_api import expect

from app.data.atlas.reference import atlas_tree
from app.data.atlas.studies import atlas_studies
from tests.system.app.web.browsing import click, downloaded, drawn, rows_of, store


def test_the_home_page_leads_with_diagnosis_and_the_atlas(page):
    page.goto("/")
    expect(page.get_by_role("link", name="Diagnose your sample")).to_be_in_viewport()
    expect(page.get_by_role("heading", name="The atlas")).to_be_in_viewport()
    expect(page.locator("main")).not_to_contain_text("Medulloblastoma outcome")
    expect(page.locator("main")).not_to_contain_text("Medulloblastoma histology")
    click(page, "Medulloblastoma, WNT-activated")
    expect(page).to_have_url("/atlas/medulloblastoma-wnt")


def test_the_tree_has_each_class_under_its_parent_with_its_measured_calls(page, site):
    page.goto("/atlas")
    rows = rows_of(downloaded(page, "Download Classes, measured on studies that were left out as TSV"))
    assert {row["id"]: row["parent"] for row in rows} == atlas_tree().parents
    calls = site.http.get("/api/tasks/cns").json()["performance"]["calls"]
    for row in rows:
        assert int(row["samples"]) == calls[row["id"]]["samples"]
        assert (float(row["calls_right"]) if row["calls_right"] else None) == calls[row["id"]]["precision"]
    shades = page.locator(".branch .class i").evaluate_all("dots => dots.map(dot => dot.style.background)")
    assert len(set(shades)) == len(rows)


def test_the_studies_add_up_to_the_samples_that_the_model_was_measured_on(site):
    tree, calls = atlas_tree(), site.http.get("/api/tasks/cns").json()["performance"]["calls"]
    for label in tree.parents:
        sizes = [sum(n for one, n in it.labels.items() if label in tree.path(one)) for it in atlas_studies()]
        assert sum(sizes) == calls[label]["samples"]


def test_a_class_has_its_definition_markers_and_studies_and_offers_the_fetch_for_survival(page):
    page.goto("/atlas/medulloblastoma-wnt")
    expect(page.locator(".lead")).to_contain_text("WNT")
    expect(page.get_by_role("link", name="MONDO:0850196")).to_be_visible()
    expect(page.get_by_role("region", name="Established markers")).to_contain_text("WIF1")
    expect(page.get_by_role("region", name="Where its samples come from")).to_contain_text("Northcott")
    expect(page.get_by_text("Each study left out in turn.")).to_be_visible()
    expect(page.get_by_role("button", name="Fetch the atlas")).to_be_visible()
    drawn(page, "These genes in the classes of its level")
    click(page.get_by_role("navigation", name="Wider classes"), "Medulloblastoma")
    expect(page.get_by_role("region", name="Its subclasses")).to_contain_text("group 3")


def test_a_level_s_survival_is_that_of_the_whole_reference(bundled_kb):
    (whole,) = bundled_kb.discovery.survival("histology", "attribute", "class")
    assert bundled_kb.discovery.class_survival("histology") == whole


def test_every_class_has_a_page_and_no_other_name_does(site):
    for label in atlas_tree().parents:
        assert atlas_tree().name(label) in site.http.get(f"/atlas/{label}").raise_for_status().text
    assert site.http.get("/atlas/meningioma").status_code == 404


@pytest.mark.parametrize(
    ("gene", "highest"),
    [("WIF1", "medulloblastoma-wnt"), ("TYR", "rhabdoid-tyr"), ("COL17A1", "craniopharyngioma")],
)
def test_a_gene_is_highest_in_the_class_that_it_marks(page, gene, highest):
    page.goto(f"/genes/{gene}")
    drawn(page, "Across the classes of the atlas")
    rows = rows_of(downloaded(page, "Download Across the classes of the atlas as TSV"))
    assert [row["class"] for row in rows] == list(atlas_tree().parents)
    assert max(rows, key=lambda row: float(row[gene] or 0))["class"] == highest


def test_a_class_that_never_measured_a_gene_is_given_no_level_for_it(page):
    page.goto("/genes/KRT5")  # high in craniopharyngioma, whose one study lacks it
    expect(drawn(page, "Across the classes of the atlas")).to_contain_text("not measured")


def test_each_view_of_the_atlas_works_without_its_samples(page):
    page.goto("/tasks/cns")
    click(page, "glioma")
    click(page, "diffuse-glioma")
    drawn(page, "Best genes in each class")
    click(page.locator(".tabs"), "Map")
    click(page, "medulloblastoma")
    expect(drawn(page, "Map of the reference")).not_to_contain_text("glioma")
    assert "<h2>Performance</h2>" in downloaded(page, "Save report").path().read_text("utf-8")
    for view in ("Performance", "Functions", "Model", "Survival", "Methods"):
        click(page.locator(".tabs"), view)
        expect(page.locator(".tabs [aria-current]")).to_have_text(view)
    expect(page.locator(".empty")).to_contain_text("need the atlas's samples")


def test_a_class_that_the_task_lacks_is_recorded_and_no_title_names_the_sample(page, site):
    (sample,) = store(site, "Jane Doe")
    page.goto(f"/samples/{sample}")
    assert "Jane" not in page.title()
    card = page.locator(".card", has_text="CNS tumour").first
    card.get_by_text("A class that is not listed").click()
    card.get_by_label("Its name").fill("meningioma")
    click(card, "Record this class")
    expect(page.locator("#flash")).to_contain_text("'meningioma' is new to cns")
    expect(card.get_by_role("combobox")).to_have_value("meningioma")
    assert site.http.get(f"/api/samples/{sample}").json()["labels"] == {"cns": "meningioma"}
