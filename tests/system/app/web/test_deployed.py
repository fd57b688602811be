"""The pages as a lab deploys them: behind nginx with TLS, and with a Dask cluster. All on loopback."""

import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.made_up import MadeUp
from tests.running import Server
from tests.system.app.web.browsing import TOKEN, add_cohort, click, store

NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {
    listen 127.0.0.1:%d ssl;
    ssl_certificate certificate.pem;
    ssl_certificate_key key.pem;
    location / {
      proxy_pass %s;
      client_max_body_size 0;
    }
  }
}
"""


@contextmanager
def tls_proxy(program, folder, upstream):
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out certificate.pem"
    subprocess.run([program("openssl"), *certificate.split()], cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(NGINX % (port, upstream))
    with subprocess.Popen([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            while not (folder / "nginx.pid").exists():  # written once it listens
                assert nginx.poll() is None
                time.sleep(0.02)
            yield f"https://127.0.0.1:{port}"
        finally:
            nginx.terminate()


def test_signing_in_and_out_behind_a_tls_proxy(program, open_tab, site, tmp_path):
    (id_,) = store(site, "behind TLS")
    with tls_proxy(program, tmp_path, site.url) as url, open_tab(url, ignore_https_errors=True) as page:
        page.goto(f"/samples/{id_}")
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("behind TLS")
        assert page.url == f"{url}/samples/{id_}"
        (cookie,) = page.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"]) == (True, True)

        page.once("dialog", lambda dialog: dialog.accept())
        click(page, "Delete the sample")
        expect(page.locator("#flash")).to_contain_text("erased")

        click(page, "Sign out")
        expect(page.get_by_label("Token")).to_be_visible()
        assert page.context.cookies() == []
        page.go_back()
        expect(page.get_by_label("Token")).to_be_visible()
        assert (page.faults, page.refusals) == ([], [])


def test_a_cohort_added_from_the_page_is_evaluated_on_dask(open_tab, data_dir, tmp_path):
    cluster = pytest.importorskip("distributed").LocalCluster(
        n_workers=1,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )
    matrix, table = MadeUp().written(tmp_path)
    with (
        cluster,
        Server(data_dir, dask_scheduler=cluster.scheduler_address, query_workers=1) as server,
        open_tab(server.url) as page,
    ):
        add_cohort(page, "lab", matrix, table)
        expect(page.locator("h1")).to_have_text("lab", timeout=180_000)
        expect(page.locator("article.card")).to_contain_text("right for 24 of 24")
        assert cluster.scheduler.n_tasks > 0
        assert (page.faults, page.refusals) == ([], [])
