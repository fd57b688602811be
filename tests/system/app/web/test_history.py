"""Back returns to what was on the page, but never to what has been erased."""

from playwright.sync_api import expect

from tests.system.app.web.browsing import batch, click, confirmed, diagnose, store


def test_back_returns_to_a_batch_and_to_a_report_that_was_not_stored(page):
    diagnose(page, batch("first", "second"))
    click(page, "second")
    expect(page.locator("#chosen h2")).to_have_text("second")
    page.locator("#chosen a[href^='/genes/']").first.click()
    expect(page.locator("main > .eyebrow")).to_have_text("Gene")
    page.go_back()
    expect(page.locator("#chosen h2")).to_have_text("second")
    page.go_back()
    expect(page.get_by_role("button", name="first", exact=True)).to_be_visible()
    page.go_forward()
    expect(page.locator("#chosen h2")).to_have_text("second")


def test_the_example_does_not_take_the_place_of_a_later_report(page):
    page.goto("/diagnose?example")
    expect(page.locator("#result h2")).to_have_text("example")
    page.get_by_label("Drop files or a folder").set_input_files(batch("mine"))
    expect(page.locator("#result h2")).to_have_text("mine")
    page.locator("#result a[href^='/genes/']").first.click()
    expect(page.locator("main > .eyebrow")).to_have_text("Gene")
    held = page.evaluate("""async () => {
        const answers = await (await caches.open("cnskb")).matchAll();
        return Promise.all(answers.map((answer) => answer.text()));
    }""")
    assert held
    assert not any("M93119_at" in text for text in held)
    page.go_back()
    expect(page.locator("#result h2")).to_have_text("mine")
    page.go_back()
    expect(page.locator("#result h2")).to_have_text("example")


def test_back_never_shows_an_erased_sample(page, site):
    diagnose(page, batch("Erased"))
    click(page, "Store")
    expect(page.locator("h1")).to_have_text("Erased")
    for path in (page.url, f"{page.url}/report", "/api/samples", "/sparql?query=ASK{}", "/ontology.ttl"):
        assert site.http.get(path).headers["cache-control"] == "no-store"
    confirmed(page, "Delete the sample")
    expect(page.locator("#flash")).to_contain_text("erased")
    assert page.go_back().status == 404
    page.go_back()
    expect(page.locator("#diagnose .primary")).to_be_enabled()
    assert "Erased" not in page.content()
    page.refusals.remove(404)


def test_a_page_that_the_browser_held_in_memory_is_asked_for_again(page, site):
    (id_,) = store(site, "Held")
    page.goto("/samples?study=posted")
    page.evaluate("dispatchEvent(new PageTransitionEvent('pagehide', {persisted: true}))")
    assert "Held" not in page.content()
    site.http.delete(f"/api/samples/{id_}")
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    expect(page.get_by_text("No sample matches")).to_be_visible()


def test_a_query_runs_again_and_back_shows_the_one_before_with_its_result(page, site):
    counting, other = "SELECT (COUNT(*) AS ?n) { ?s a cns:Sample }", 'SELECT ("other" AS ?n) {}'
    page.goto("/query")
    page.get_by_label("SPARQL").fill(counting)
    click(page, "Run")
    expect(page.locator("#result td")).to_have_text("99")
    expect(page.locator("#result td")).to_be_in_viewport()
    store(site, "one more")
    click(page, "Run")
    expect(page.locator("#result td")).to_have_text("100")
    page.get_by_label("SPARQL").fill(other)
    click(page, "Run")
    expect(page.locator("#result td")).to_have_text("other")
    page.go_back()
    expect(page.locator("#result td")).to_have_text("100")
    expect(page.get_by_label("SPARQL")).to_have_value(counting)
