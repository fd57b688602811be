"""One browser and one server for all. A console error, or a request to another host, fails any test."""

import re
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.running import Server
from tests.system.app.web.browsing import READ_TOKEN, TOKEN

# Only a failure waits this long: a job on a busy machine must not count as one.
PATIENCE_MS = 180_000
expect.set_options(timeout=PATIENCE_MS)


class _Mirror(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        self.server.open.wait()
        return str(self.server.files.get(path.rpartition("/")[2], ""))

    def log_message(self, *message):
        pass


@pytest.fixture(scope="package")
def mirror():
    """Where the site fetches from. It serves `files` by name, and answers only while `open` is set."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Mirror) as server:
        server.files, server.open = {}, threading.Event()
        server.open.set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="package")
def site(new_data_dir, mirror):
    settings = {"token": TOKEN, "read_token": READ_TOKEN, "mirror": f"http://127.0.0.1:{mirror.server_port}"}
    with Server(new_data_dir(), query_workers=1, **settings) as server:
        server.http.headers["Authorization"] = f"Bearer {TOKEN}"
        yield server


@pytest.fixture(scope="package")
def open_tab(program):
    """Opens a tab, with cookies and storage of its own, on the site at an address."""
    chromium = program("chromium")

    @contextmanager
    def opened(url, **options):
        with browser.new_context(base_url=url, viewport={"width": 1100, "height": 700}, **options) as context:
            yield _watched(context.new_page(), url)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield opened
        browser.close()


@pytest.fixture(scope="package")
def tab(open_tab, site):
    """One for all the tests, so that plotly.js is compiled once."""
    with open_tab(site.url) as tab:
        yield tab


@pytest.fixture
def page(tab, site):
    tab.context.add_cookies([{"name": "cnskb_token", "value": quote(TOKEN), "url": site.url}])
    tab.set_viewport_size({"width": 1100, "height": 700})
    tab.faults.clear()
    tab.refusals.clear()
    yield tab
    for sample in site.items("/api/samples", study="posted"):
        site.http.delete(f"/api/samples/{sample['id']}").raise_for_status()
    assert (tab.faults, tab.refusals) == ([], [])
    assert "nexpected" not in site.log


def _watched(tab, url):
    tab.set_default_timeout(PATIENCE_MS)
    tab.faults, tab.refusals = [], []

    def logged(message):
        # Chromium itself logs each failed request, so a test must own up to those that it provokes.
        if refusal := re.search(r"responded with a status of (\d+)|net::(ERR_\w+)", message.text):
            tab.refusals.append(refusal[2] or int(refusal[1]))
        elif message.type == "error":
            tab.faults.append(message.text)

    def requested(request):
        if not request.url.startswith((f"{url}/", "blob:", "data:", "file:")):
            tab.faults.append(request.url)

    tab.on("console", logged)
    tab.on("request", requested)
    tab.on("pageerror", lambda error: tab.faults.append(str(error)))
    return tab
