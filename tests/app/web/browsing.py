"""What a user does in the browser."""

import csv
import io

from playwright.sync_api import expect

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
