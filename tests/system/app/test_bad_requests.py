"""Bad input gets a problem document that names the cause, and stores nothing."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error

from tests.made_up import MadeUp
from tests.running import Server

FILES = MadeUp().files()
CASES = [
    ("GET", "/api/tasks/nothing/discriminant-genes", {}, 404, "'tumour-type'"),
    ("GET", "/api/tasks/subgroup", {}, 404, "cnskb fetch northcott"),
    ("GET", "/api/tasks/tumour-type/discriminant-genes?class=x", {}, 422, "glioma"),
    ("GET", "/api/tasks/tumour-type/comparison", {}, 404, "cnskb compare"),
    ("GET", "/api/samples?limit=-1", {}, 422, "limit"),
    ("GET", "/api/samples?attribute=sex", {}, 422, "COLUMN:VALUE"),
    ("GET", "/api/genes/NOTAGENE", {}, 404, "symbol"),
    ("GET", "/api/nothing", {}, 404, "Not Found"),
    ("PUT", "/api/tasks", {}, 405, "Method"),
    ("POST", "/api/samples", {}, 422, "multipart field `file`"),
    ("POST", "/api/samples", {"files": {"other": b"x"}}, 422, "'file' in its form"),
    ("POST", "/api/samples", {"files": {"file": (None, "x")}}, 422, "must hold a file"),
    (
        "POST",
        "/api/samples",
        {"files": {"file": b"x"}, "data": {"task": "outcome"}},
        422,
        "'task' in its address",
    ),
    ("POST", "/api/samples", {"json": {"expression": {"INSM1": 1}, "task": "outcome"}}, 422, "?task="),
    ("POST", "/api/tasks/outcome/comparison", {"json": {"classifier": ["knn"]}}, 422, "in its address"),
    ("GET", "/api/samples/a%2Fb", {}, 404, "no sample 'a/b'"),
    ("GET", "/api/samples?clas=glioma", {}, 422, "'class'"),
    ("POST", "/api/samples/x/confirm", {"json": {"class": "glioma", "tasks": "x"}}, 422, "tasks"),
    (
        "POST",
        "/api/cohorts",
        {"data": {"name": "x", "label": "kind", "patients": "ward"}, "files": FILES},
        422,
        "'patient'",
    ),
    ("POST", "/api/samples", {"files": {"file": b""}}, 422, "empty"),
    ("POST", "/api/samples", {"json": {"expression": {"INSM1": "high"}}}, 422, "expression.INSM1"),
    ("POST", "/api/samples", {"json": {"name": "a" * 201, "expression": {"INSM1": 1}}}, 422, "printable"),
    ("POST", "/api/samples?second_opinion=oracle", {"json": {"expression": {"INSM1": 1}}}, 422, "svm"),
    ("POST", "/api/cohorts", {"data": {"label": "kind"}, "files": FILES}, 422, "name"),
    (
        "POST",
        "/api/tasks",
        {"json": {"name": "x", "cohorts": [], "label": "sex"}},
        422,
        "at least one cohort",
    ),
    ("POST", "/api/tasks", {"json": {"name": "x", "cohorts": ["none"], "label": ["sex"]}}, 404, "no cohort"),
    ("DELETE", "/api/tasks/histology", {}, 403, "built in"),
    ("POST", "/api/cohorts", {"data": {"name": "..", "label": "kind"}, "files": FILES}, 422, "dots"),
    (
        "POST",
        "/api/cohorts",
        {"data": {"name": "tumour", "label": "type"}, "files": FILES},
        409,
        "tumour-type",
    ),
    (
        "POST",
        "/api/cohorts",
        {"data": {"name": "pomeroy-a", "label": "kind"}, "files": FILES},
        409,
        "already",
    ),
    ("POST", "/api/ontologies", {"files": {"file": ("x.owl", b"<not closed")}}, 422, "x.owl"),
    ("POST", "/api/samples/Brain_MD_12/confirm", {"json": {"class": "glioma"}}, 403, "published"),
    ("DELETE", "/api/samples/Brain_MD_12", {}, 403, "published"),
    ("DELETE", "/api/cohorts/pomeroy-a", {}, 403, "built in"),
    ("POST", "/sparql", {"data": {"query": "SELECT nothing"}}, 400, "line 1"),
]


@pytest.mark.parametrize(("method", "path", "request_parts", "status", "cause"), CASES)
def test_the_cause_is_named(bundled_server, method, path, request_parts, status, cause):
    response = bundled_server.http.request(method, path, **request_parts)
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert (response.status_code, problem["status"]) == (status, status), problem
    assert cause in problem["detail"]
    assert bundled_server.http.get("/api/samples").json()["total"] == 99


def test_no_generated_request_gets_a_server_error(new_data_dir):
    with Server(new_data_dir(), max_queued_jobs=1, query_workers=1) as server:
        schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
        operations = [found.ok() for found in schema.get_all_operations()]
        assert len(operations) > 30
        # Exports are slow, and their few forms are all tried elsewhere.
        for operation in (one for one in operations if not one.path.startswith("/ontology.")):

            @settings(max_examples=5, suppress_health_check=list(HealthCheck))
            @given(operation.as_strategy())
            def send(case):
                case.call_and_validate(checks=[not_a_server_error])

            send()
        assert "Unexpected" not in server.log
