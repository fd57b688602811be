"""The main uses of the pages, in a real browser."""

import re
from urllib.parse import quote
from xml.etree import ElementTree

import httpx
import pytest
from playwright.sync_api import expect

from app.data.bundled import EXAMPLE
from tests.made_up import MadeUp, tsv
from tests.running import cnskb
from tests.system.app.web.browsing import (
    READ_TOKEN,
    TOKEN,
    add_cohort,
    click,
    downloaded,
    drawn,
    rows_of,
    was_refused,
)

WARNING = "not for clinical use"
CLASSES = ("<b>bold</b>", "</script> 'a/b'", "=1+1", "髓母 &amp;")
COHORT, NEW_NAME = '<i>lab/"Ж"', "</script><b>new"


def test_signing_in_leads_to_the_page_that_was_asked_for(page):
    page.context.clear_cookies()
    page.goto("/samples?name=Brain_MD_1")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not this server's token")
    was_refused(page, 401)
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Name", exact=True)).to_have_value("Brain_MD_1")
    assert page.evaluate("document.cookie") == ""
    click(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()
    page.goto("/cohorts")
    page.get_by_label("Token").fill(READ_TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Your token is read-only")).to_be_visible()
    expect(page.get_by_text("Add a cohort")).to_have_count(0)


def test_finding_the_genes_of_a_class(page, site):
    genes = site.items("/api/tasks/tumour-type/discriminant-genes", **{"class": "medulloblastoma"})
    page.goto("/tasks/tumour-type?class=medulloblastoma")
    expect(drawn(page, "Heat map").locator(".ytick").get_by_text("INSM1")).to_be_visible()
    assert downloaded(page, "Download Heat map as PNG").path().read_bytes().startswith(b"\x89PNG")
    table = rows_of(downloaded(page, "Download Discriminant genes as TSV"))
    assert [row["feature"] for row in table] == [gene["feature"] for gene in genes]
    click(page, "Fold change")
    smallest = min(genes, key=lambda gene: gene["fold_change"])
    expect(page.locator("tbody tr").first).to_contain_text(smallest["feature"])

    page.keyboard.press("/")
    page.keyboard.type("IA-1\n")
    expect(page.get_by_role("heading", name="Exact matches")).to_be_visible()
    page.locator(".found a").first.click()
    expect(page.locator("h1")).to_have_text("INSM1")
    expect(drawn(page, "Tumour type").locator(".points path")).to_have_count(42)
    expect(drawn(page, "Medulloblastoma outcome")).not_to_contain_text(
        "Unreliable"
    )  # it did not choose INSM1
    expect(page.get_by_role("link", name="3642")).to_have_attribute(
        "href", "https://www.ncbi.nlm.nih.gov/gene/3642"
    )


def test_diagnosing_the_example_then_saving_storing_and_deleting_it(page, site, tmp_path):
    (expected,) = site.http.post("/api/diagnose", files={"file": EXAMPLE.read_bytes()}).json()["items"]
    page.goto("/")
    click(page, "Try an example")
    expect(page.locator(".verdict .call")).to_have_text("Medulloblastoma, SHH-activated")
    genes = rows_of(downloaded(page, "Download Important genes as TSV"))
    assert [row["feature"] for row in genes] == [gene["feature"] for gene in expected["important_genes"]]
    downloaded(page, "Save report").save_as(saved := tmp_path / "report.html")

    click(page, "Store")
    expect(page.locator("#flash")).to_contain_text("stored")
    assert [sample["name"] for sample in site.items("/api/samples", study="posted")] == ["example"]
    page.locator("select[name=class]").select_option("medulloblastoma")
    click(page, "Record")
    expect(page.locator("#flash")).to_contain_text("The label is recorded")
    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Delete the sample")
    expect(page.locator("#flash")).to_contain_text("erased")
    assert site.items("/api/samples", study="posted") == []

    page.goto("about:blank")  # or the last page's icon might still be asked for
    requests = []
    page.on("request", note := lambda request: requests.append(request.url))
    page.goto(saved.as_uri())
    expect(drawn(page, "Place among the reference").locator(".legend")).to_contain_text("this sample")
    page.remove_listener("request", note)
    assert requests == [saved.as_uri()]
    assert page.inner_text("body").count(WARNING) == 1
    assert not page.locator("a[href^='/']").count()
    assert rows_of(downloaded(page, "Download Important genes as TSV")) == genes

    page.pdf(format="A4")  # draws the plots that were never scrolled to
    expect(page.locator(".plot:visible:not([data-drawn])")).to_have_count(0)

    cnskb(site.data_dir, "diagnose", EXAMPLE, "--report", written := tmp_path / "written.html")
    assert len({re.sub(r"on \d{4}-.*? UTC", "", path.read_text("utf-8")) for path in (saved, written)}) == 1


def test_no_call_shows_no_verdict_and_an_error_leaves_no_old_report(page):
    page.goto("/diagnose?task=histology")
    page.get_by_label("Drop files or a folder").set_input_files(EXAMPLE)
    expect(page.locator(".verdict .call")).to_have_text("No call")
    assert "%" not in page.inner_text(".answer")
    page.get_by_text("What the model saw").click()
    expect(page.locator(".probabilities th")).to_have_text(["classic", "desmoplastic"])
    expect(page.get_by_text("Not a diagnosis.")).to_be_visible()

    page.get_by_label("Or paste the values").fill("gene\tfew\nINSM1\t11.2\nGFAP\t4.1\nZIC1\t12.6")
    click(page.locator("#diagnose"), "Diagnose")
    expect(page.locator("#result h2")).to_have_text("few")
    expect(page.locator(".verdict .call")).to_have_text("No call")
    expect(page.locator(".plot")).to_have_count(0)

    page.get_by_label("Or paste the values").fill("no numbers here")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("pasted.tsv")
    expect(page.locator(".report")).to_have_count(0)
    was_refused(page, 422)


def test_querying_and_exporting_the_ontology(page):
    page.goto("/ontology")
    assert b"has_important_gene" in downloaded(page, "Schema as RDF/XML").path().read_bytes()
    click(page, "99 individuals of sample")
    expect(page.locator("#result strong")).to_have_text("99 rows")
    expect(page.get_by_role("link", name="Brain_MD_12", exact=True)).to_have_attribute(
        "href", re.compile("^/samples/")
    )

    page.get_by_label("SPARQL").fill('SELECT * { VALUES (?a ?b ?c) { ("=1+1" -2 <javascript:alert(1)>) } }')
    page.keyboard.press("Control+Enter")
    expect(page.locator("#result td")).to_have_text(["=1+1", "-2", "javascript:alert(1)"])
    expect(page.locator("#result td a")).to_have_count(0)
    assert rows_of(downloaded(page, "Download 1 row as TSV")) == [
        {"a": "'=1+1", "b": "-2", "c": "javascript:alert(1)"}
    ]
    assert "query=SELECT" in page.url

    page.get_by_label("SPARQL").fill("SELECT </textarea>")
    click(page, "Run")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_label("SPARQL")).to_have_value("SELECT </textarea>")


def test_adding_using_and_deleting_a_cohort_whose_names_stay_text(page, site, tmp_path):
    made_up = MadeUp(CLASSES)
    matrix, table = made_up.written(tmp_path)
    page.set_viewport_size({"width": 375, "height": 700})
    add_cohort(page, "posted", matrix, table)
    expect(page.get_by_role("alert")).to_contain_text("Choose another name")
    was_refused(page, 409)
    page.get_by_label("Name of the cohort").fill(COHORT)
    click(page, "Add the cohort")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator("h1")).to_have_text(COHORT)
    expect(page.locator(".facts")).to_contain_text("400: spot_0, spot_1")
    cohort_page = page.url

    click(page.locator("main"), "Diagnose")
    samples = [(NEW_NAME, CLASSES[0]), ("second", CLASSES[2])]
    values = zip(made_up.features, *(made_up.draw(label) for _, label in samples), strict=True)
    dropped = page.evaluate_handle(
        "text => { const all = new DataTransfer(); all.items.add(new File([text], 'a.tsv')); return all }",
        tsv([("gene", *dict(samples)), *values]).decode(),
    )
    page.wait_for_load_state()
    page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#result .calls .class")).to_have_text([label for _, label in samples])
    assert [row["call"] for row in rows_of(downloaded(page, "Download Calls as TSV"))] == [
        CLASSES[0],
        "'=1+1",
    ]
    click(page, NEW_NAME)
    expect(page.locator("#chosen h2")).to_have_text(NEW_NAME)
    expect(page.locator(".verdict .call")).to_have_text(CLASSES[0])
    legend = drawn(page, "Place among the reference").locator(".legendtext")
    assert legend.all_text_contents()[: len(CLASSES)] == sorted(CLASSES)
    image = ElementTree.parse(downloaded(page, "Download Place among the reference as SVG").path())
    assert set(CLASSES) <= set(image.getroot().itertext())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    saved = downloaded(page, "Save report").path().read_text("utf-8")
    assert (saved.count('class="verdict'), NEW_NAME in saved) == (1, False)
    click(page, "Back to all samples")
    assert downloaded(page, "Save report").path().read_text("utf-8").count('class="verdict') == 2

    page.goto(f"/tasks/{quote(COHORT, safe='')}-kind?view=methods")
    click(page, "Find the panel")
    expect(drawn(page, "Accuracy by the size of the panel")).to_contain_text("chosen size")
    for view in ("genes", "map", "performance", "functions", "survival", "methods"):
        html = (
            site.http.get(f"/tasks/{quote(COHORT, safe='')}-kind", params={"view": view})
            .raise_for_status()
            .text
        )
        assert not any(name in html for name in (COHORT, *CLASSES[:2]))

    page.goto(cohort_page)
    page.once("dialog", lambda dialog: dialog.dismiss())
    click(page, "Delete the cohort")
    assert len(site.items("/api/cohorts")) == 3
    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Delete the cohort")
    expect(page.locator("#flash")).to_contain_text("erased")
    assert len(site.items("/api/cohorts")) == 2


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/tasks/outcome", 200, "does not clearly beat chance"),
        *(
            (f"/tasks/outcome?view={view}", 200, "<strong>Unreliable.")
            for view in ("genes", "map", "functions")
        ),
        ("/tasks/tumour-type?view=performance", 200, "Confusion matrix"),
        ("/tasks/tumour-type?view=functions", 200, "amigo.geneontology.org"),
        ("/tasks/tumour-type?view=methods", 200, "No comparison has been run"),
        ("/tasks/tumour-type?view=methods&rules=1", 200, "THEN glioma"),
        ("/tasks/outcome?view=survival&by=attribute&name=sex", 200, "Survival by sex"),
        ("/tasks/outcome?view=survival&name=nothing", 200, "does not measure"),
        ("/samples?sex=&class=glioma", 200, "10 samples"),
        ("/samples?study=pomeroy-2002&offset=50", 200, "51 to 99 of 99"),
        ("/samples?gene=nothing", 200, "There is no gene"),
        ("/samples/Brain_MD_2", 200, "only its clinical data"),
        ("/search?q=brain_md_1", 200, "Exact matches"),
        ("/search?q=%3Cb%3E", 200, "No gene or sample matches"),
        ("/query?example=marker-graph", 200, "triples"),
        ("/query?query=ASK%7B%7D", 200, ">true</td>"),
        ("/query?query=" + quote("SELECT * { BIND (sample:%FF AS ?x) }"), 200, "sample:%FF"),
        ("/genes/nothing", 404, "Give a symbol"),
        ("/tasks/outcome?view=nothing", 422, "survival"),
        ("/nothing", 404, "no page at this address"),
    ],
)
def test_each_page_has_the_policy_and_the_warning(site, path, status, words):
    response = site.http.get(path, headers={"Accept": "text/html"})
    assert (response.status_code, response.text.count(WARNING)) == (status, 1)
    assert words in response.text
    assert "script-src 'self';" in response.headers["content-security-policy"]


def test_pages_mark_only_what_rests_on_a_task_at_chance(site):
    def is_marked(path, **parameters):
        return "Unreliable: too close to chance" in site.http.get(path, params=parameters or None).text

    chosen = next(one for one in site.items("/api/tasks/outcome/discriminant-genes") if one["entrez"])
    assert is_marked(f"/genes/{chosen['entrez']}")
    assert is_marked("/tasks/outcome", view="survival", name=chosen["feature"])
    assert not is_marked("/tasks/outcome", view="survival", by="attribute", name="sex")


def test_only_assets_and_the_sign_in_page_are_open(site):
    with httpx.Client(base_url=site.url, headers={"Accept": "text/html"}, trust_env=False) as stranger:
        script = stranger.get(re.search(r"/assets/plotly[^\"]+", stranger.get("/sign-in").text)[0])
        assert (script.headers["content-encoding"], "immutable" in script.headers["cache-control"]) == (
            "gzip",
            True,
        )
        assert stranger.get("/samples/Brain_MD_12/report").status_code == 303
        assert stranger.get("/api/samples").json()["status"] == 401
        assert stranger.get("/assets/..%2Fassets.py").status_code == 404
        for elsewhere in (
            "//clinic.example",
            "/\\clinic.example",
            "/\t/clinic.example",
            "https://clinic.example",
        ):
            signed_in = stranger.post("/sign-in", params={"next": elsewhere}, data={"token": READ_TOKEN})
            assert signed_in.headers["location"] == "/"
        assert (
            "data-store"
            not in stranger.post("/diagnose", files={"file": EXAMPLE.read_bytes()}).raise_for_status().text
        )
