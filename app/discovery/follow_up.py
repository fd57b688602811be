"""How long each patient was followed, and who died, from the sample table as a whole.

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
from ontology.clinical import Clinical, column_name, holds_follow_up

Table = Sequence[dict[str, str]]

WHAT_IS_NEEDED = (
    "Give the sample table one column of times, such as os_months, "
    "and one such as status (alive or dead) or os_event (1 for a death)."
)

# Names under which 1 is a death by custom. Under `vital_status`, `survival` or `censor` it is often not.
_DEATH = re.compile(r"os(status)?")
_ANY_EVENT = re.compile(r"status|event")
_SURVIVAL = re.compile(r"(overall)?survival|os($|time|in|day|week|month|year)")
_OTHER_ENDPOINT = re.compile(
    r"[pedr]fs|pfi|dfi|dss|(relapse|recurrence|progression|event|disease)free|timeto"
)


@dataclass(frozen=True)
class FollowUp:
    """For each sample. `unit` is None if the table does not state it; no test depends on it."""

    known: Mask
    times: Vector
    died: Mask
    unit: Literal["months"] | None
    caveat: str | None


def follow_up(table: Table, patients: Sequence[Clinical]) -> FollowUp:
    """`patients` is what each row says by itself."""
    names = sorted({name for row in table for name in row})
    times = np.array([patient.followup_months for patient in patients], dtype=float)
    died = np.array([its.status and its.status == "dead" for its in patients], dtype=float)
    caveats, in_months = [], not np.isnan(times).all()

    if not in_months:
        columns = {name: _numbers(table, name) for name in names if holds_follow_up(name)}
        durations = {name: cells for name, cells in columns.items() if (cells > 1).any()}
        if len(durations) == 1:
            name, times = durations.popitem()
            caveats.append(f"Times are in the unit of the column {name!r}, which the table does not state.")
    if np.isnan(died).all():
        columns = {name: _numbers(table, name) for name in _death_columns(names)}
        flags = {name: cells for name, cells in columns.items() if set(cells[~np.isnan(cells)]) == {0, 1}}
        if len(flags) == 1:
            name, died = flags.popitem()
            caveats.append(f"In the column {name!r}, 1 is read as a death.")
    known = (times >= 0) & np.isfinite(times + died)
    return FollowUp(known, times, died == 1, "months" if in_months else None, " ".join(caveats) or None)


def follow_up_notes(table: Table) -> list[str]:
    """For whoever adds a cohort: what was assumed of its survival columns, or that they give no curves."""
    times = [name for name in sorted({name for row in table for name in row}) if holds_follow_up(name)]
    if not times:
        return []
    found = follow_up(table, [Clinical.from_attributes(row) for row in table])
    if not found.known.any():
        return [f"The column {times[0]!r} gives no survival curves as the table stands. {WHAT_IS_NEEDED}"]
    return [f"For survival curves: {found.caveat}"] if found.caveat else []


def _death_columns(names: Sequence[str]) -> list[str]:
    """A bare `status` could belong to any endpoint, so it counts only where survival is the only one."""
    headings = list(map(column_name, names))
    only_endpoint = any(map(_SURVIVAL.match, headings)) and not any(map(_OTHER_ENDPOINT.match, headings))
    return [
        name
        for name, heading in zip(names, headings, strict=True)
        if _DEATH.fullmatch(heading) or (only_endpoint and _ANY_EVENT.fullmatch(heading))
    ]


def _numbers(table: Table, name: str) -> Vector:
    """Decimal commas were converted on reading. Any that is left is ambiguous, and voids its column."""
    cells = [row.get(name, "") for row in table]
    if any("," in cell for cell in cells):
        return np.full(len(cells), np.nan)
    return np.asarray(pd.to_numeric(cells, errors="coerce"), float)
