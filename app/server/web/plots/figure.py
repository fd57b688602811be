"""What all figures share. widgets.js adds the theme, and lays out the panels to fit the page."""

import html
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from analytics.features import Feature

if TYPE_CHECKING:
    from app.knowledge.services.charts import Shown

Figure = dict[str, Any]
Trace = dict[str, Any]

_LONGEST_LABEL = 28
_UNRELIABLE = {
    "text": "Unreliable: does not beat chance",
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


def label(name: str) -> str:
    """Cut in the middle: long names often differ only at the end."""
    half = _LONGEST_LABEL // 2
    return text(name if len(name) <= _LONGEST_LABEL else f"{name[: half - 1]}…{name[-half:]}")


def gene_label(feature: Feature) -> str:
    return label(feature.symbol or feature.name)


def axis(title: str, **settings: object) -> dict[str, object]:
    return {"title": {"text": title}, **settings}


def ticks(names: list[str]) -> dict[str, object]:
    """Names at 0, 1, 2... As categories, plotly.js would read "2" as a number and merge equal names."""
    return {"tickmode": "array", "tickvals": list(range(len(names))), "ticktext": names, "showgrid": False}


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
