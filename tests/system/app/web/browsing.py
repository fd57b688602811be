"""What a user does in the browser."""

import csv
import io

from playwright.sync_api import expect

from app.data.bundled import EXAMPLE
from tests.made_up import tsv

TOKEN, READ_TOKEN = 'full; "secret"', "read-secret"


def click(page, name):
    page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    ).first.click()


def downloaded(page, name):
    with page.expect_download() as waiting:
        click(page, name)
    return waiting.value


def rows_of(download):
    return list(csv.DictReader(io.StringIO(download.path().read_text("utf-8")), dialect="excel-tab"))


def drawn(page, title):
    plot = page.locator(".plot:visible", has=page.get_by_text(title, exact=True)).first
    plot.scroll_into_view_if_needed()
    expect(plot).to_have_attribute("data-drawn", "")
    return plot


def was_refused(page, *statuses):
    assert page.refusals == list(statuses)
    page.refusals.clear()


def confirmed(page, name):
    """Presses the button, agrees, and gives the question."""
    questions = []
    page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    click(page, name)
    return questions


def batch(*names):
    """A file that has the example under each of these names."""
    _, *rows = csv.reader(io.StringIO(EXAMPLE.read_text("utf-8")), dialect="excel-tab")
    content = tsv([("probe", *names), *((probe, *[value] * len(names)) for probe, value in rows)])
    return {"name": "batch.tsv", "mimeType": "text/plain", "buffer": content}


def diagnose(page, file):
    page.goto("/diagnose")
    page.get_by_label("Drop files or a folder").set_input_files(file)
    expect(page.locator("#result h2")).to_be_visible()


def add_cohort(page, name, matrix, table):
    page.goto("/cohorts")
    page.get_by_label("Expression matrix").set_input_files(matrix)
    page.get_by_label("Sample table").set_input_files(table)
    page.get_by_label("Name of the cohort").fill(name)
    page.get_by_label("Label column", exact=True).fill("kind")
    click(page, "Add the cohort")


def store(site, *names):
    answer = site.http.post("/api/samples", files={"file": ("batch.tsv", batch(*names)["buffer"])})
    return [one["id"] for one in answer.raise_for_status().json()["items"]]
