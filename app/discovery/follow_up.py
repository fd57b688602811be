"""How long each patient was followed, and who had the event, from a sample table as a whole.

One cell cannot tell a 1 that is a death from a 1 that is a month, or from the 1 of a table coded 1 and 2.
A whole column can, so curves are drawn from more tables than `Clinical` understands.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from analytics.types import Mask, Vector
from app.errors import BadInput, NotFound
from ontology.clinical import Clinical, column_name, holds_follow_up
from ontology.terms import plain

Table = Sequence[dict[str, str]]

WHAT_IS_NEEDED = (
    "Give the sample table one column of times, such as os_months, "
    "and one such as status (alive or dead) or os_event (1 for a death)."
)

# The usual endpoints, each with the other names of its columns, as `column_name` spells them.
_ENDPOINTS = {
    "os": r"(overall)?survival",
    "pfs": r"progression(free(survival)?)?",
    "efs": r"eventfree(survival)?",
    "dfs": r"diseasefree(survival)?",
    "rfs": r"(relapse|recurrence)(free(survival)?)?",
    "dss": r"diseasespecific(survival)?",
    "pfi": r"progressionfreeinterval",
    "dfi": r"diseasefreeinterval",
}
_UNIT = r"(?P<unit>days?|weeks?|months?|years?|mos|yrs)"
_TIME = re.compile(rf"(timeto)?(?P<endpoint>.+?)(time)?((in)?{_UNIT})?")
_EVENT = re.compile(r"(?P<endpoint>.+?)(status|event)?")
_HAPPENED = re.compile(
    r"1(\.0)?(:.*)?|yes|true|event|dead|died|deceased|(progress|relaps|recurr)(ed|ion|e|ence)"
)
_CENSORED = re.compile(r"0(\.0)?(:.*)?|no( .*)?|none|false|censored|alive|living|(disease|progression).?free")

# Names under which 1 is a death by custom. Under `vital_status`, `survival` or `censor` it is often not.
_DEATH = re.compile(r"os(status)?")
_ANY_EVENT = re.compile(r"status|event")
_SURVIVAL = re.compile(r"(overall)?survival|os($|time|in|day|week|month|year)")
_OTHER_ENDPOINT = re.compile(
    r"[pedr]fs|pfi|dfi|dss|(relapse|recurrence|progression|event|disease)free|timeto"
)


@dataclass(frozen=True)
class Endpoint:
    """By its `name`, or by its `time` and `event` columns; `event` may be COLUMN=VALUE.

    With neither, it is overall survival, or else the first of the usual endpoints that the table has.
    """

    name: str | None = None
    time: str | None = None
    event: str | None = None


@dataclass(frozen=True)
class FollowUp:
    """For each sample. `unit` is None if the table does not state it; no test depends on it."""

    endpoint: str
    times: Vector
    happened: Vector  # 1 or 0, and NaN if it is not known
    unit: Literal["months"] | None
    caveat: str | None

    @property
    def known(self) -> Mask:
        return np.asarray((self.times >= 0) & np.isfinite(self.times + self.happened))


def follow_up(tables: Sequence[Table], wanted: Endpoint) -> list[FollowUp | None]:
    """One endpoint in each of several cohorts' tables, or None for a table that lacks it."""
    if wanted.time or wanted.event:
        if not (wanted.time and wanted.event):
            raise BadInput("Name both the time column and the event column, or neither.")
        return [_named(table, wanted.name, wanted.time, wanted.event) for table in tables]
    offered = [endpoints(table) for table in tables]
    if wanted.name:
        name = _endpoint(plain(wanted.name))
        if (known := sorted(set().union(*offered))) and name not in known:
            raise NotFound(f"There is no endpoint {wanted.name!r}. Choose from: {', '.join(known)}.")
    else:
        name = next((name for name in _ENDPOINTS if any(name in its for its in offered)), "os")
    return [its.get(name) for its in offered]


def endpoints(table: Table) -> dict[str, FollowUp]:
    """Overall survival, and every other pair of columns such as PFS_MONTHS and PFS_STATUS."""
    names, found = headings(table), [_overall_survival(table)]
    timed, flagged = (_by_endpoint(pattern, names) for pattern in (_TIME, _EVENT))
    for endpoint in sorted(timed.keys() & flagged.keys() - {"os"}):
        if len(timed[endpoint] + flagged[endpoint]) > 2 or timed[endpoint] != flagged[endpoint]:
            times = [name for name in timed[endpoint] if (_times(table, name)[0] > 1).any()]
            events = [name for name in flagged[endpoint] if (_flags(table, name) == 1).any()]
            if len(times) == len(events) == 1:
                found.append(_of_columns(table, endpoint, times[0], _flags(table, events[0])))
    return {one.endpoint: one for one in found if one.known.any()}


def follow_up_notes(table: Table) -> list[str]:
    """For whoever adds a cohort: what was assumed of its survival columns, or that they give no curves."""
    if not (times := [name for name in headings(table) if holds_follow_up(name)]):
        return []
    found = _overall_survival(table)
    if not found.known.any():
        return [f"The column {times[0]!r} gives no survival curves as the table stands. {WHAT_IS_NEEDED}"]
    return [f"For survival curves: {found.caveat}"] if found.caveat else []


def headings(table: Table) -> list[str]:
    return sorted({name for row in table for name in row})


def find_column(table: Table, name: str) -> str | None:
    """Exactly, or else whatever its case and punctuation."""
    names = headings(table)
    return name if name in names else next((its for its in names if column_name(its) == plain(name)), None)


def numbers(table: Table, name: str) -> Vector:
    """Decimal commas were converted on reading. Any that is left is ambiguous, and voids its column."""
    cells = [row.get(name, "") for row in table]
    if any("," in cell for cell in cells):
        return np.full(len(cells), np.nan)
    return np.asarray(pd.to_numeric(cells, errors="coerce"), float)


def _overall_survival(table: Table) -> FollowUp:
    names, patients = headings(table), [Clinical.from_attributes(row) for row in table]
    times = np.array([patient.followup_months for patient in patients], dtype=float)
    died = np.array([its.status and its.status == "dead" for its in patients], dtype=float)
    caveats, in_months = [], not np.isnan(times).all()

    if not in_months:
        columns = {name: numbers(table, name) for name in names if holds_follow_up(name)}
        durations = {name: cells for name, cells in columns.items() if (cells > 1).any()}
        if len(durations) == 1:
            name, times = durations.popitem()
            caveats.append(_unit_unknown(name))
    if np.isnan(died).all():
        columns = {name: numbers(table, name) for name in _death_columns(names)}
        flags = {name: cells for name, cells in columns.items() if set(cells[~np.isnan(cells)]) == {0, 1}}
        if len(flags) == 1:
            name, died = flags.popitem()
            caveats.append(f"In the column {name!r}, 1 is read as a death.")
    return FollowUp("os", times, died, "months" if in_months else None, " ".join(caveats) or None)


def _death_columns(names: Sequence[str]) -> list[str]:
    """A bare `status` could belong to any endpoint, so it counts only where survival is the only one."""
    spelt = list(map(column_name, names))
    only_endpoint = any(map(_SURVIVAL.match, spelt)) and not any(map(_OTHER_ENDPOINT.match, spelt))
    return [
        name
        for name, heading in zip(names, spelt, strict=True)
        if _DEATH.fullmatch(heading) or (only_endpoint and _ANY_EVENT.fullmatch(heading))
    ]


def _named(table: Table, endpoint: str | None, time: str, event: str) -> FollowUp | None:
    flag, _, value = (event, "", "") if find_column(table, event) else event.partition("=")
    if not ((times := find_column(table, time)) and (flags := find_column(table, flag))):
        return None
    if value:
        cells = np.array([row.get(flags, "").strip().casefold() for row in table])
        is_value = (cells == value.strip().casefold()) | (
            numbers(table, flags) == pd.to_numeric(value, "coerce")
        )
        happened = np.where(cells == "", np.nan, is_value)
    else:
        happened = _flags(table, flags)
    if not (happened == 1).any():
        raise BadInput(
            f"No event is found in the column {flags!r}. Name the value that is one: {flags}=VALUE."
        )
    return _of_columns(table, endpoint or times, times, happened)


def _of_columns(table: Table, endpoint: str, time: str, happened: Vector) -> FollowUp:
    times, in_months = _times(table, time)
    if in_months:
        return FollowUp(endpoint, times, happened, "months", None)
    return FollowUp(endpoint, times, happened, None, _unit_unknown(time))


def _times(table: Table, name: str) -> tuple[Vector, bool]:
    """And whether they are months: converted as overall survival is, if the heading or cells have a unit."""
    unit = re.search(f"{_UNIT}$", column_name(name))
    as_survival = ({f"survival {unit[0] if unit else ''}": row.get(name, "")} for row in table)
    months = np.array([Clinical.from_attributes(row).followup_months for row in as_survival], dtype=float)
    return (numbers(table, name), False) if np.isnan(months).all() else (months, True)


def _flags(table: Table, name: str) -> Vector:
    """A column with any other value, such as the 2 of a table coded 1 and 2, gives nothing."""
    cells = [row.get(name, "").strip().lower() for row in table]
    read = {
        cell: 1 if _HAPPENED.fullmatch(cell) else 0 if _CENSORED.fullmatch(cell) else None
        for cell in set(cells) - {""}
    }
    return np.array([None if None in read.values() else read.get(cell) for cell in cells], dtype=float)


def _by_endpoint(pattern: re.Pattern[str], names: Sequence[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for name in names:
        if match := pattern.fullmatch(column_name(name)):
            columns.setdefault(_endpoint(match["endpoint"]), []).append(name)
    return columns


def _endpoint(name: str) -> str:
    return next((short for short, long in _ENDPOINTS.items() if re.fullmatch(long, name)), name)


def _unit_unknown(column: str) -> str:
    return f"Times are in the unit of the column {column!r}, which the table does not state."
