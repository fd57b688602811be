"""Survival columns as users' tables have them."""

import numpy as np
import pytest

from app.discovery.evidence import Evidence
from app.discovery.follow_up import Endpoint, endpoints, follow_up, follow_up_notes
from app.errors import BadInput, NotFound

TIMES, DEATHS = "12.5 3 40 7", "1 0 0 1"


def evidence_of(rows):
    return Evidence("task", np.empty((len(rows), 0)), np.full(len(rows), "tumour"), (), tuple(rows), ())


def table_of(columns):
    rows = zip(*(cells.split() for cells in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def read(columns):
    return endpoints(table_of(columns)).get("os")


@pytest.mark.parametrize(
    ("columns", "unit"),
    [
        ({"OS_MONTHS": TIMES, "OS_STATUS": "1:DECEASED 0:LIVING 0:LIVING 1:DECEASED"}, "months"),
        (
            {"OS_MONTHS": TIMES, "OS_STATUS": DEATHS, "DFS_MONTHS": "1 2 3 4", "DFS_STATUS": "0 1 1 1"},
            "months",
        ),
        ({"Survival (months)": TIMES, "event": "1.0 0.0 0.0 1.0"}, "months"),
        ({"survival": TIMES, "status": DEATHS, "IDH1_status": "0 0 1 1"}, None),
        ({"survival:ch1": TIMES, "Status": "dead alive alive dead"}, None),
        ({"OS.time": TIMES, "OS": DEATHS, "PFI": "1 1 1 0"}, None),
    ],
)
def test_tables_whose_meaning_is_plain(columns, unit):
    found = read(columns)
    assert (found.times.tolist(), found.happened.tolist()) == ([12.5, 3, 40, 7], [1, 0, 0, 1])
    assert (found.known.all(), found.unit) == (True, unit)


@pytest.mark.parametrize(
    "columns",
    [
        {"survival": TIMES, "status": "2 1 1 2"},
        {"survival": TIMES, "status": "1 0 2 1"},
        {"survival": TIMES, "vital_status": DEATHS},
        {"survival": TIMES, "censor": DEATHS},
        {"survival": TIMES, "status": DEATHS, "event": "0 1 1 0"},
        {"survival": TIMES, "status": DEATHS, "PFS": "1 2 3 4"},
        {"survival": TIMES, "followup": "4 3 2 1", "status": DEATHS},
        {"survival": "1,250 3 40 7", "status": DEATHS},
        {"survival": DEATHS, "status": DEATHS},
        {"followup_months": TIMES, "status": DEATHS},
    ],
)
def test_tables_that_could_mean_two_things_give_no_curve(columns):
    assert read(columns) is None
    assert "gives no survival curves" in follow_up_notes(table_of(columns))[0]


@pytest.mark.parametrize(
    ("columns", "name", "unit"),
    [
        (
            {"PFS_MONTHS": TIMES, "PFS_STATUS": "1:PROGRESSION 0:CENSORED 0:CENSORED 1:PROGRESSION"},
            "pfs",
            "months",
        ),
        ({"Progression-free survival (months)": TIMES, "progression": "yes no no yes"}, "pfs", "months"),
        ({"PFI.time": TIMES, "PFI": DEATHS}, "pfi", None),
        ({"EFS": TIMES, "EFS event": DEATHS}, "efs", None),
        ({"time to recurrence": TIMES, "recurrence": "TRUE FALSE FALSE TRUE"}, "rfs", None),
        ({"metastasis_months": TIMES, "metastasis_event": DEATHS}, "metastasis", "months"),
    ],
)
def test_other_endpoints(columns, name, unit):
    (found,) = endpoints(table_of(columns)).values()
    assert (found.endpoint, found.unit) == (name, unit)
    assert (found.times.tolist(), found.happened.tolist()) == ([12.5, 3, 40, 7], [1, 0, 0, 1])


def test_an_endpoint_is_chosen_by_its_name_or_its_columns():
    table = table_of(
        {"pfs_years": "1 2 3 4", "pfs_event": DEATHS, "rfs_days": TIMES, "rfs_status": "2 1 1 2"}
    )
    for wanted in (Endpoint(), Endpoint("Progression-free survival")):
        assert follow_up([table], wanted)[0].times.tolist() == [12, 24, 36, 48]
    with pytest.raises(NotFound, match=r"Choose from: pfs\."):
        follow_up([table], Endpoint("rfs"))
    with pytest.raises(BadInput, match="rfs_status=VALUE"):
        follow_up([table], Endpoint(time="rfs_days", event="rfs_status"))
    (found,) = follow_up([table], Endpoint(time="RFS days", event="rfs_status=2"))
    assert (found.happened.tolist(), found.unit) == ([1, 0, 0, 1], "months")


def test_the_notes_name_only_what_was_assumed():
    assert "1 is read as a death" in follow_up_notes(table_of({"survival": TIMES, "status": DEATHS}))[0]
    assert follow_up_notes(table_of({"os_months": TIMES, "os_event": DEATHS})) == []
    assert follow_up_notes(table_of({"status": DEATHS})) == []
