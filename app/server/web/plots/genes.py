"""Genes across a task's classes: box plots and the heat map."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from app.knowledge import views
from app.server.web.addresses import address
from app.server.web.colours import GREY, INK, colours
from app.server.web.plots.figure import (
    Figure,
    Trace,
    axis,
    figure,
    gene_labels,
    labels,
    rounded,
    subsample_note,
    text,
    ticks,
)

if TYPE_CHECKING:
    from analytics.types import Matrix, Vector
    from app.knowledge.services.charts import GeneValues

_MOST_POINTS = 150
_PERCENTILES = (50, 90, 99, 0, 100, 95, 80, 98, 70, 20, 60, 40, 30, 10, 5)
_DIVERGING = [[0, "#2166ac"], [0.5, "#f7f7f7"], [1, "#b2182b"]]
_LARGEST_SCORE = 2.5


def box_plots(task: views.Task, genes: GeneValues, unit: str, *, reliable: bool = True) -> Figure:
    """A panel for each gene, with a box for each class and a line at a new sample's value."""
    shown, traces, axes = genes.samples, [], {}
    members = {name: shown.rows_of(name) for name in task.classes}
    few, alone = len(shown.ids) <= _MOST_POINTS, genes.own is None
    label, titles = labels(task.classes), gene_labels(genes.features)
    named = ticks(list(label.values())) if len(genes.features) == 1 else {"showticklabels": False}
    symbols = [feature.symbol for feature in genes.features]
    for panel, feature in enumerate(genes.features):
        suffix = _suffix(panel)
        within = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "showlegend": not panel}
        for place, (name, colour) in enumerate(colours(task.classes).items()):
            rows = members[name][~np.isnan(genes.values[members[name], panel])]
            values = genes.values[rows, panel]
            box = {"type": "box", "name": label[name], "legendgroup": str(place), "marker": {"color": colour}}
            box |= _with_points(place, values) if few or not len(rows) else _summarised(place, values)
            if few and alone:
                box["text"] = [text(shown.names[row]) for row in rows]
                box["customdata"] = [address("samples", shown.ids[row]) for row in rows]
            traces.append(box | within)
        if genes.own is not None:
            traces.append(_level(genes.own[panel], len(task.classes)) | within)
        title = f"<b>{titles[panel]}</b>"
        if feature.symbol and symbols.count(feature.symbol) > 1:
            title += f" {labels(one.name for one in genes.features)[feature.name]}"
        span = {"range": [-0.6, len(task.classes) - 0.4], "showgrid": False, "ticks": "", "fixedrange": True}
        axes[f"xaxis{suffix}"] = {"title": {"text": title, "standoff": 4}} | span | named
        axes[f"yaxis{suffix}"] = {"nticks": 5, "fixedrange": True, "automargin": False}
    note = subsample_note(shown) + ("" if few else " Whiskers reach the 5th and 95th percentiles.")
    return figure(traces, axes, reliable=reliable, panels=len(genes.features), unit=unit, note=note)


def percentile_plots(task: views.Task, genes: GeneValues) -> Figure:
    """Important genes crowd the top percentiles, so the axis gives those more room, as the model does."""
    assert genes.own is not None
    stretched = replace(genes, values=_stretched(genes.values), own=_stretched(genes.own))
    plots = box_plots(task, stretched, "Percentile within the sample")
    for panel, values in enumerate(np.vstack([stretched.values, _stretched(genes.own)]).T):
        plots["layout"][f"yaxis{_suffix(panel)}"].update(_percentile_ticks(values))
    for trace in plots["data"]:
        trace["hoverinfo"] = "name"
    return plots


def heat_map(task: views.Task, genes: GeneValues) -> Figure:
    shown, names = genes.samples, list(map(text, genes.samples.names))
    scores = {
        "type": "heatmap",
        "x": names,
        "z": genes.values.T.round(2).tolist(),
        "zmin": -_LARGEST_SCORE,
        "zmax": _LARGEST_SCORE,
        "colorscale": _DIVERGING,
        "colorbar": {
            "title": {"text": "z-score", "side": "right"},
            "thickness": 10,
            "len": 160,
            "lenmode": "pixels",
        },
        "hovertemplate": "%{y} in %{x}: %{z}<extra></extra>",
    }
    label = labels(task.classes)
    strips = [
        {
            "type": "bar",
            "name": label[name],
            "x": [names[row] for row in shown.rows_of(name)],
            "y": [1] * len(shown.rows_of(name)),
            "yaxis": "y2",
            "marker": {"color": colour, "line": {"color": colour, "width": 1}},
            "hoverinfo": "x+name",
        }
        for name, colour in colours(task.classes).items()
    ]
    height = 14 * len(genes.features) + 150
    strip = 1 - 16 / height
    layout = {
        "height": height,
        "bargap": 0,
        "plot_bgcolor": GREY,  # shows through where a value is missing
        "barmode": "overlay",
        "xaxis": axis(
            "Reference samples, by observed class", type="category", showticklabels=False, ticks=""
        ),
        "yaxis": axis("Discriminant gene", domain=[0, strip - 4 / height], autorange="reversed", ticks="")
        | ticks(gene_labels(genes.features))
        | {"tickfont": {"size": 10}},
        "yaxis2": {"domain": [strip, 1], "visible": False, "fixedrange": True},
    }
    return figure([scores, *strips], layout, reliable=task.reliable, note=subsample_note(shown))


def _suffix(panel: int) -> str:
    return str(panel + 1) if panel else ""


def _percentile_ticks(values: Vector) -> dict[str, object]:
    """The roundest percentiles that do not crowd each other over this range."""
    room = np.ptp(values[~np.isnan(values)]) / 7
    kept: dict[int, float] = {}
    for percentile, place in zip(_PERCENTILES, _stretched(np.array(_PERCENTILES)).tolist(), strict=True):
        if all(abs(place - other) > room for other in kept.values()):
            kept[percentile] = round(place, 3)
    return {"tickvals": list(kept.values()), "ticktext": list(map(str, kept))}


def _stretched(percentiles: Matrix) -> Matrix:
    return -np.log(1.003 - percentiles / 100)


def _with_points(place: int, values: Vector) -> Trace:
    return {
        "x0": place,
        "y": rounded(values),
        "boxpoints": "all",
        "hoveron": "points",
        "hoverinfo": "text+y+name",
    }


def _summarised(place: int, values: Vector) -> Trace:
    quantiles = rounded(np.percentile(values, [5, 25, 50, 75, 95]))
    parts = zip(("lowerfence", "q1", "median", "q3", "upperfence"), quantiles, strict=True)
    return {"x": [place], "hoverinfo": "y"} | {name: [value] for name, value in parts}


def _level(value: float, classes: int) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": "this sample",
        "legendgroup": "own",
        "x": [-0.6, classes - 0.4],
        "y": rounded([value, value]),
        "line": {"color": INK, "width": 2},
    }
