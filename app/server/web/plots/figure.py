"""What all figures share. plots.js adds the theme, and lays out the panels to fit the page."""

import html
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from analytics.features import Feature
from app.server.web.colours import GREY

if TYPE_CHECKING:
    from app.knowledge.services.charts import Shown

Figure = dict[str, Any]
Trace = dict[str, Any]

DASHES = ("solid", "dash", "dot", "dashdot")

_LONGEST_LABEL = 28
_UNRELIABLE = {
    "text": "Unreliable: too close to chance",
    "font": {"color": "#9a3412", "size": 13, "weight": 600},
    "x": 0.5,
    "y": 0.99,
    "yanchor": "top",
}


def figure(data: list[Trace], layout: dict[str, Any], *, reliable: bool = True, **more: object) -> Figure:
    """The warning is part of the picture, so that it stays with a downloaded image."""
    warning = {} if reliable else {"title": _UNRELIABLE, "margin": {"t": 36}}
    return {"data": data, "layout": layout | warning, **more}


def text(name: str) -> str:
    """plotly.js reads tags and entities in any label."""
    return html.escape(name, quote=False)


def labels(names: Iterable[str], longest: int = _LONGEST_LABEL) -> dict[str, str]:
    """Long names are cut in the middle, but never so that two of them read the same."""
    half = longest // 2
    short = {name: name if len(name) <= longest else f"{name[: half - 1]}…{name[-half:]}" for name in names}
    for name, alike in _alike(short).items():
        start = max(_first_difference(name, other) for other in alike) - half // 2
        start, end = max(start, half), max(start, half) + half + half // 2
        short[name] = f"{name[: half - 1]}…{name[start:end]}{'…' * (end < len(name))}"
    unresolved = _alike(short)
    return {name: text(name if name in unresolved else label) for name, label in short.items()}


def _alike(short: dict[str, str]) -> dict[str, list[str]]:
    by_label = defaultdict(list)
    for name, label in short.items():
        by_label[label].append(name)
    groups = (names for names in by_label.values() if len(names) > 1)
    return {name: [other for other in names if other != name] for names in groups for name in names}


def _first_difference(one: str, other: str) -> int:
    return next(index for index, (a, b) in enumerate(zip_longest(one, other)) if a != b)


def gene_labels(features: Sequence[Feature]) -> list[str]:
    names = [feature.symbol or feature.name for feature in features]
    return list(map(labels(names).__getitem__, names))


def axis(title: str, **settings: object) -> dict[str, object]:
    return {"title": {"text": title}, **settings}


def ticks(names: list[str]) -> dict[str, object]:
    """Names at 0, 1, 2... As categories, plotly.js would read "2" as a number and merge equal names."""
    return {"tickmode": "array", "tickvals": list(range(len(names))), "ticktext": names, "showgrid": False}


def rule(name: str, x: Sequence[float], y: Sequence[float]) -> Trace:
    """A dashed line to read the other traces against."""
    line = {"color": GREY, "dash": "dash", "width": 1}
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": x,
        "y": y,
        "line": line,
        "hoverinfo": "skip",
    }


def rounded(values: ArrayLike, digits: int = 4) -> Any:
    """As short lists, to as many digits of the largest as a plot can show."""
    array = np.asarray(values, float)
    largest = np.abs(array[np.isfinite(array)]).max(initial=0) or 1
    return array.round(digits - 1 - int(np.floor(np.log10(largest)))).tolist()


def subsample_note(shown: Shown) -> str:
    if len(shown.ids) == shown.total:
        return ""
    return (
        f"Shows {len(shown.ids):,} of the {shown.total:,} reference samples, drawn evenly from the classes."
    )
