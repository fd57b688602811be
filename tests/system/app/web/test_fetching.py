"""Fetching published data from the page, with the site's mirror in place of GitHub."""

from playwright.sync_api import expect

from tests.system.app.web.browsing import READ_TOKEN, click


def test_a_fetch_that_fails_says_why_and_one_that_works_shows_its_progress(page, site, mirror, real_data):
    page.goto("/cohorts")
    card = page.get_by_role("region", name="Northcott et al. (2011)")
    click(card, "Fetch northcott")
    expect(card.get_by_role("alert")).to_contain_text("the server answered 404")

    mirror.files["MBlastoma.rda"] = real_data / "northcott/MBlastoma.rda"
    mirror.open.clear()
    try:
        click(card, "Fetch northcott")
        expect(card).to_contain_text("Fetching the file")
        page.reload()
        expect(card.get_by_role("progressbar")).to_be_visible()
        (running,) = (one["job"] for one in site.items("/api/published") if one["job"])
        assert site.http.post("/api/published/northcott").json()["id"] == running["id"]
    finally:
        mirror.open.set()
    expect(card.get_by_text("fetched", exact=True)).to_be_visible()
    expect(page.get_by_role("link", name="subgroup", exact=True)).to_be_visible()
    site.http.delete("/api/cohorts/northcott-gse21140").raise_for_status()


def test_a_client_names_neither_a_folder_nor_an_address_and_needs_the_right_to_write(site, tmp_path):
    jobs = site.items("/api/jobs")
    for refused in (
        site.http.post("/api/published/pomeroy", params={"folder": str(tmp_path)}),
        site.http.post("/api/published/pomeroy", json={"folder": str(tmp_path)}),
        site.http.post("/api/published/unknown"),
    ):
        assert refused.status_code in (400, 422)
    read_only = {"Authorization": f"Bearer {READ_TOKEN}"}
    assert site.http.post("/api/published/pomeroy", headers=read_only).status_code == 403
    assert site.items("/api/jobs") == jobs
