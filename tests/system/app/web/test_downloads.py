"""A download holds what the page shows, under a name that says what it is."""

import csv
import io

import pytest
from playwright.sync_api import expect

from tests.system.app.web.browsing import batch, click, diagnose, downloaded, rows_of, store


@pytest.mark.parametrize(
    "path",
    [
        *(f"/tasks/tumour-type?view={view}" for view in ("performance", "functions", "methods&rules=1")),
        "/tasks/outcome?view=survival",
        "/genes/INSM1",
        "/samples/Brain_MGlio_1",
        "/cohorts",
        "/tasks",
        "/atlas/medulloblastoma",
    ],
)
def test_each_table_downloads_with_its_own_rows(page, path):
    page.goto(path)
    tables = page.locator("figure.table:visible").all()
    assert tables
    for table in tables[:4]:
        with page.expect_download() as waiting:
            table.get_by_role("button", name="as TSV").click()
        header, *rows = csv.reader(io.StringIO(waiting.value.path().read_text("utf-8")), dialect="excel-tab")
        shown = table.locator("tbody tr:not([data-control])").all_text_contents()
        assert len(set(header)) == len(header)
        assert [len(row) for row in rows] == [len(header)] * len(shown)
        assert all(row[0] in " ".join(text.split()) for row, text in zip(rows, shown, strict=True))


def test_a_download_follows_the_sorting_and_keeps_every_digit_and_the_warning(page, site):
    genes = sorted(site.items("/api/tasks/outcome/discriminant-genes"), key=lambda gene: gene["snr"])
    page.goto("/tasks/outcome")
    click(page, "SNR")
    rows = rows_of(downloaded(page, "Download Discriminant genes as TSV"))
    assert [(row["gene"], float(row["snr"]), row["reliable"]) for row in rows] == [
        (gene["symbol"] or gene["feature"], gene["snr"], "false") for gene in genes
    ]


def test_the_samples_download_has_the_calls_of_every_page(page, site):
    store(site, "=new")
    page.goto("/samples")
    shown = page.locator("tbody td.name a").all_text_contents()
    rows = rows_of(downloaded(page, "Download 100 samples as TSV"))
    assert [row["sample"] for row in rows[: len(shown)]] == shown
    assert (len(rows), rows[-1]["sample"], rows[-1]["calls"]) == (100, "'=new", "medulloblastoma-shh")


def test_a_query_downloads_with_names_beside_addresses(page, site):
    query = "SELECT ?sample ?tiny { ?sample a cns:Sample BIND(-1.23456789e-9 AS ?tiny) } ORDER BY ?sample"
    page.goto("/query")
    page.get_by_label("SPARQL").fill(query)
    click(page, "Run")
    rows = rows_of(downloaded(page, "Download 99 rows as TSV"))
    assert [row["sample"] for row in rows] == page.locator("#result td a").all_text_contents()
    assert [row["sample_address"] for row in rows] == [row["sample"] for row in site.select(query)]
    assert float(rows[0]["tiny"]) == -1.23456789e-9
    whole = site.http.get("/query.tsv", params={"query": query}).text
    assert list(csv.DictReader(io.StringIO(whole), dialect="excel-tab")) == rows


def test_exports_and_values_are_named_for_what_they_hold(page, site):
    page.goto("/ontology")
    exports = (downloaded(page, f"{title} as RDF/XML") for title in ("Everything", "Knowledge", "Schema"))
    assert [one.suggested_filename for one in exports] == [
        "cnskb.owl",
        "cnskb-knowledge.owl",
        "cnskb-schema.owl",
    ]
    page.goto(f"/samples/{store(site, 'Biopsy 7')[0]}")
    assert downloaded(page, "Values as TSV").suggested_filename == "Biopsy 7.tsv"


def test_a_saved_report_has_the_confirmed_class(page, site, tmp_path):
    (id_,) = store(site, "confirmed")
    site.http.post(
        f"/api/samples/{id_}/confirm", json={"task": "tumour-type", "class": "pnet"}
    ).raise_for_status()
    page.goto(f"/samples/{id_}")
    downloaded(page, "Save report").save_as(saved := tmp_path / "report.html")
    page.goto(saved.as_uri())
    expect(page.locator(".facts")).to_have_text("Observed in tumour-typepnet")


def test_a_saved_batch_prints_every_figure_at_once(page, tmp_path):
    diagnose(page, batch("a", "b"))
    downloaded(page, "Save report").save_as(saved := tmp_path / "report.html")
    page.goto(saved.as_uri())
    # The paper gets what has been drawn when this event ends.
    marks = page.evaluate("""() => {
        dispatchEvent(new Event("beforeprint"));
        const plots = [...document.querySelectorAll(".plot")].filter((plot) => plot.checkVisibility());
        return plots.map((plot) => plot.querySelectorAll(".point").length);
    }""")
    assert len(marks) == 1 + 2 * 2  # the batch's map, and one for each level of each sample
    assert all(marks)
