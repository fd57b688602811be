"""Genes across classes, by a model's class means."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from app.knowledge import views
from app.knowledge.builtin import ATLAS
from app.server.web.addresses import class_address
from app.server.web.colours import task_colours
from app.server.web.plots.figure import Figure, axis, figure, gene_labels, labels, rule, text, ticks

if TYPE_CHECKING:
    from app.knowledge.services.class_means import MeanPercentiles

_LIGHT_TO_DARK = [[0, "#dce8f4"], [1, "#27415c"]]
_NOTE = (
    "The model's estimate of the gene's mean percentile among a sample's genes, free of the platform's "
    "effect. A class that few studies hold is drawn towards the others."
)


def finest_classes(task: views.Task) -> list[views.TaskClass]:
    divided = {one.parent for one in task.tree}
    return [one for one in task.tree if one.id not in divided]


def means_rows(means: MeanPercentiles, classes: Sequence[str]) -> list[Sequence[object]]:
    genes = [feature.symbol or feature.name for feature in means.features]
    return [("class", *genes), *((label, *_cells(means, label)) for label in classes)]


def gene_across_classes(task: views.Task, means: MeanPercentiles) -> Figure:
    """The first of the genes, with a bar for each finest class."""
    finest, colour = finest_classes(task), task_colours(task)
    values = [_cells(means, one.id)[0] for one in finest]
    bars = {
        "type": "bar",
        "orientation": "h",
        "showlegend": False,
        "x": [value or 0 for value in values],
        "y": list(range(len(finest))),
        "text": ["not measured" if value is None else f"{value:.0f}" for value in values],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [text(one.name) for one in finest],
        "hoverinfo": "text",
        "customdata": [class_address(task.id, one.id) for one in finest],
        "marker": {"color": [colour[one.id] for one in finest]},
    }
    span, names = [len(finest) - 0.4, -0.6], list(labels(one.id for one in finest).values())
    layout = {
        "height": 110 + 21 * len(finest),
        "showlegend": True,
        "xaxis": axis("Mean percentile", range=[0, 108], tickvals=[0, 25, 50, 75, 100], fixedrange=True),
        "yaxis": {"range": span, "ticks": "", "fixedrange": True} | ticks(names),
    }
    typical = rule(
        "typical of the atlas" if task.id == ATLAS else "typical", [float(means.typical[0])] * 2, span
    )
    return figure([bars, typical], layout, note=_NOTE)


def means_heat_map(task: views.Task, means: MeanPercentiles, classes: Sequence[str]) -> Figure:
    cells = {
        "type": "heatmap",
        "z": list(zip(*(_cells(means, label) for label in classes), strict=True)),
        "texttemplate": "%{z:.0f}",
        "hovertemplate": "%{y} in %{x}: %{z}<extra></extra>",
        "zmin": 0,
        "zmax": 100,
        "colorscale": _LIGHT_TO_DARK,
        "showscale": False,
    }
    plain = {"ticks": "", "showline": False, "fixedrange": True}
    layout = {
        "height": max(240, 130 + 17 * len(means.features)),
        "xaxis": plain | ticks(list(labels(classes).values())),
        "yaxis": plain | ticks(gene_labels(means.features)) | {"autorange": "reversed"},
    }
    return figure([cells], layout, reliable=task.reliable, note=f"{_NOTE} A blank was not measured.")


def _cells(means: MeanPercentiles, label: str) -> list[float | None]:
    return [None if np.isnan(value) else round(value, 1) for value in means.by_class[label].tolist()]
