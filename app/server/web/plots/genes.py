"""Genes across a task's classes: box plots and the heat map."""

from typing import TYPE_CHECKING

import numpy as np

from app.knowledge import views
from app.server.web.addresses import address
from app.server.web.colours import GREY, task_colours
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
    from analytics.types import Vector
    from app.knowledge.services.charts import GeneValues

_MOST_POINTS = 150
_DIVERGING = [[0, "#2166ac"], [0.5, "#f7f7f7"], [1, "#b2182b"]]
_LARGEST_SCORE = 2.5


def box_plots(task: views.Task, genes: GeneValues, *, reliable: bool = True) -> Figure:
    """A panel for each gene, with a box for each class."""
    shown, traces, axes = genes.samples, [], {}
    members = {name: shown.rows_of(name) for name in shown.classes}
    few, colour = len(shown.ids) <= _MOST_POINTS, task_colours(task)
    label, titles = labels(shown.classes), gene_labels(genes.features)
    named = ticks(list(label.values())) if len(genes.features) == 1 else {"showticklabels": False}
    symbols = [feature.symbol for feature in genes.features]
    for panel, feature in enumerate(genes.features):
        suffix = str(panel + 1) if panel else ""
        within = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "showlegend": not panel}
        for place, name in enumerate(shown.classes):
            rows = members[name][~np.isnan(genes.values[members[name], panel])]
            values = genes.values[rows, panel]
            box = {
                "type": "box",
                "name": label[name],
                "legendgroup": str(place),
                "marker": {"color": colour[name]},
            }
            box |= _with_points(place, values) if few or not len(rows) else _summarised(place, values)
            if few:
                box["text"] = [text(shown.names[row]) for row in rows]
                box["customdata"] = [address("samples", shown.ids[row]) for row in rows]
            traces.append(box | within)
        title = f"<b>{titles[panel]}</b>"
        if feature.symbol and symbols.count(feature.symbol) > 1:
            title += f" {labels(one.name for one in genes.features)[feature.name]}"
        span = {"range": [-0.6, len(members) - 0.4], "showgrid": False, "ticks": "", "fixedrange": True}
        axes[f"xaxis{suffix}"] = {"title": {"text": title, "standoff": 4}} | span | named
        axes[f"yaxis{suffix}"] = {"nticks": 5, "fixedrange": True, "automargin": False}
    note = subsample_note(shown) + ("" if few else " Whiskers reach the 5th and 95th percentiles.")
    return figure(traces, axes, reliable=reliable, panels=len(genes.features), unit=genes.unit, note=note)


def heat_map(task: views.Task, genes: GeneValues) -> Figure:
    shown = genes.samples
    # Samples of different studies may share a name, and plotly.js would merge their columns.
    names = [f"{text(name)} ({place})" for place, name in enumerate(shown.names, 1)]
    scores = {
        "type": "heatmap",
        "x": names,
        "z": genes.values.T.round(2).tolist(),
        "zmin": -_LARGEST_SCORE,
        "zmax": _LARGEST_SCORE,
        "colorscale": _DIVERGING,
        "colorbar": {
            "title": {"text": genes.unit, "side": "right"},
            "thickness": 10,
            "len": 160,
            "lenmode": "pixels",
        },
        "hovertemplate": "%{y} in %{x}: %{z}<extra></extra>",
    }
    label, colour = labels(shown.classes), task_colours(task)
    strips = [
        {
            "type": "bar",
            "name": label[name],
            "x": [names[row] for row in shown.rows_of(name)],
            "y": [1] * len(shown.rows_of(name)),
            "yaxis": "y2",
            "marker": {"color": colour[name], "line": {"color": colour[name], "width": 1}},
            "hoverinfo": "x+name",
        }
        for name in shown.classes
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
