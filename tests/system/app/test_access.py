"""The service holds patient data: who gets in, and how much they may send."""

import gzip
import resource
import socket
import stat
import sys
import time
from contextlib import closing

import pytest
from filelock import FileLock

from app.data.bundled import EXAMPLE
from app.server.access import Access
from app.settings import Settings
from app.storage import jobs
from app.storage.database import open_database
from tests.made_up import MadeUp
from tests.running import Server

SAMPLE = {"name": "secret-name", "expression": {"INSM1": 123.456, "GFAP": 1}}
WRITER, READER = ({"Authorization": f"Bearer {token}"} for token in ("full-secret", "read-secret"))


@pytest.fixture(scope="module")
def guarded(new_data_dir):
    limits = {
        "max_upload_mb": 1,
        "max_body_mb": 1,
        "max_unpacked_mb": 2,
        "max_diagnosis_cells": 9000,
        "max_queued_jobs": 1,
        "query_workers": 1,
    }
    with Server(new_data_dir(), token="full-secret", read_token="read-secret", **limits) as server:
        yield server


def test_the_data_folder_is_private(bundled_server):
    for path in (bundled_server.data_dir, *bundled_server.data_dir.iterdir()):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


def test_any_address_but_loopback_gets_a_private_token(tmp_path):
    assert Access.of(Settings(data_dir=tmp_path)).token is None
    exposed = Settings(data_dir=tmp_path, host="0.0.0.0")
    token = Access.of(exposed).token
    assert len(token) > 40
    assert (tmp_path / "token").read_text().strip() == Access.of(exposed).token == token
    assert stat.S_IMODE((tmp_path / "token").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "path", ["/api/tasks", "/sparql?query=ASK{}", "/ontology.owl", "/openapi.json", "/docs"]
)
def test_every_request_but_health_needs_the_token(guarded, path):
    assert guarded.http.get(path).status_code == 401
    assert guarded.http.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert guarded.http.get(path, headers=READER).status_code == 200


def test_the_second_token_changes_nothing_and_the_log_holds_no_secret(guarded):
    assert guarded.http.post("/api/diagnose", json=SAMPLE, headers=READER).status_code == 200
    assert guarded.http.post("/api/samples", json=SAMPLE, headers=READER).status_code == 403
    assert guarded.http.post("/api/samples", json=SAMPLE, headers=WRITER).status_code == 201
    assert guarded.http.delete("/api/samples/secret-name", headers=READER).status_code == 403
    assert guarded.http.delete("/api/samples/secret-name", headers=WRITER).status_code == 204
    assert "secret" not in guarded.log
    assert "123.456" not in guarded.log


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:1", 200), ("[::1]", 200), ("clinic.example", 403), ("[", 403)]
)
def test_a_foreign_host_is_refused(bundled_server, host, status):
    assert bundled_server.http.get("/api/tasks", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://clinic.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_a_cross_site_write_is_refused(bundled_server, headers):
    assert bundled_server.http.post("/api/samples", json=SAMPLE, headers=headers).status_code == 403


def test_an_oversized_upload_is_refused_before_it_is_sent(guarded):
    with socket.create_connection(("127.0.0.1", guarded.http.base_url.port)) as connection:
        connection.sendall(
            b"POST /api/cohorts HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer full-secret\r\n"
            b"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: 99999999999\r\n\r\n"
        )
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's memory with prlimit")
def test_each_limit_refuses_under_a_memory_cap(guarded):
    def post(**parts):
        return guarded.http.post("/api/diagnose", headers=WRITER, **parts)

    assert post(files={"file": EXAMPLE.read_bytes()}).status_code == 200
    with open(f"/proc/{guarded.process.pid}/status") as status:  # noqa: PTH123
        in_use = next(int(line.split()[1]) for line in status if line.startswith("VmData")) * 1024
    resource.prlimit(
        guarded.process.pid, resource.RLIMIT_DATA, (in_use + 300 * 2**20, resource.RLIM_INFINITY)
    )
    bomb = gzip.compress(b"gene\ta\n") + gzip.compress(b"INSM1\t1\n" * 2**21) * 32
    for response, limit in (
        (post(content=iter([b" " * 2**19] * 3)), "1 MB"),
        (post(files={"file": b"x" * 2**21}), "1 MB"),
        (post(files={"file": bomb}), "unpack"),
        (post(files={"file": MadeUp().files()["expression"]}), "9,000 cells"),
    ):
        assert response.status_code == 413
        assert limit in response.json()["detail"]
    resource.prlimit(guarded.process.pid, resource.RLIMIT_DATA, (resource.RLIM_INFINITY,) * 2)


def test_the_queue_is_bounded(guarded):
    """A job of another process stays queued for as long as that process holds its lock."""
    with (
        FileLock(guarded.data_dir / "jobs" / "waiting.lock"),
        closing(open_database(guarded.data_dir)) as database,
    ):
        with database.writing() as db:
            jobs.add(db, "waiting", "compare", "pomeroy-a", [])
        assert guarded.http.post("/api/tasks/tumour-type/comparison", headers=WRITER).status_code == 429
    assert guarded.http.get("/api/jobs/waiting", headers=WRITER).json()["status"] == "failed"


def test_a_refused_upload_shows_no_name_to_a_reader(guarded):
    files = MadeUp(genes=50).files()
    files["samples"] = ("table.tsv", files["samples"][1] + b"patient002x\tblue\tsouth\r\n")
    asked = guarded.http.post(
        "/api/cohorts", data={"name": "slip", "label": "kind"}, files=files, headers=WRITER
    )
    address = asked.headers["location"]
    while not (job := guarded.http.get(address, headers=WRITER).json())["error"]:
        time.sleep(0.02)
    assert "patient002x" in job["error"]
    assert job["queued_at"] <= job["started_at"] <= job["finished_at"]
    for path in (address, "/api/jobs", "/cohorts"):
        assert "patient002x" not in guarded.http.get(path, headers=READER).raise_for_status().text
    assert guarded.http.delete(address, headers=READER).status_code == 403
    assert guarded.http.delete(address, headers=WRITER).status_code == 204
