"""Kaplan-Meier curves, and the forest plot of a Cox model."""

from collections.abc import Sequence
from itertools import cycle

from analytics.findings import HazardRatio, SurvivalTest
from app import wording
from app.knowledge import views
from app.server.web.colours import INK, colours, task_colours
from app.server.web.plots.figure import DASHES, Figure, axis, figure, labels, rounded, rule, ticks


def survival_plot(task: views.Task | None, test: SurvivalTest) -> Figure:
    names = tuple(group.name for group in test.groups)
    of_task = task_colours(task) if task else {}
    colour = of_task if set(names) <= set(of_task) else colours(names)
    label = labels(names)
    curves = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": f"{label[group.name]} (n = {group.patients:,})",
            "x": rounded([point.time for point in group.curve]),
            "y": rounded([point.survival for point in group.curve]),
            "text": [f"{point.at_risk:,} at risk" for point in group.curve],
            "line": {"shape": "hv", "color": colour[group.name], "dash": dash},
            "hoverinfo": "x+y+text+name",
        }
        for group, dash in zip(test.groups, cycle(DASHES), strict=False)
    ]
    layout = {
        "height": 360,
        "showlegend": True,
        "legend": {"title": {"text": labels([test.name])[test.name]}},
        "xaxis": axis(
            "Months from diagnosis" if test.unit else "Time, in the table's own unit", rangemode="tozero"
        ),
        "yaxis": axis("Surviving", range=[0, 1.03], tickformat=".0%"),
    }
    return figure(curves, layout, reliable=test.reliable)


def forest_plot(ratios: Sequence[HazardRatio]) -> Figure:
    """A term that could not be estimated keeps its row, without a mark."""
    label = labels(one.term for one in ratios)
    known = {
        row: (one.hazard_ratio, one.low, one.high)
        for row, one in enumerate(ratios)
        if one.hazard_ratio and one.low and one.high
    }
    written = {row: "{} ({} to {})".format(*map(wording.number, its)) for row, its in known.items()}
    marks = {
        "type": "scatter",
        "mode": "markers",
        "x": [ratio for ratio, _, _ in known.values()],
        "y": list(known),
        "error_x": {
            "array": [high - ratio for ratio, _, high in known.values()],
            "arrayminus": [ratio - low for ratio, low, _ in known.values()],
            "symmetric": False,
            "color": INK,
            "thickness": 1.4,
            "width": 0,
        },
        "marker": {"color": INK, "symbol": "square", "size": 9},
        "text": list(written.values()),
        "hoverinfo": "text",
    }
    names = [
        f"<b>{label[one.term]}</b><br>{written.get(row, 'not estimable')}" for row, one in enumerate(ratios)
    ]
    span = [len(ratios) - 0.4, -0.6]
    layout = {
        "height": 90 + 38 * len(ratios),
        "showlegend": False,
        "xaxis": axis("Hazard ratio (95% interval)", type="log", minorloglabels="complete"),
        "yaxis": {"range": span, "ticks": "", "showline": False, "fixedrange": True} | ticks(names),
    }
    return figure([rule("no effect", [1, 1], span), marks], layout)
