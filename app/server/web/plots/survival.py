"""Kaplan-Meier curves."""

from itertools import cycle

from analytics.findings import SurvivalTest
from app.knowledge import views
from app.server.web.colours import colours
from app.server.web.plots.figure import Figure, axis, figure, labels, rounded

_DASHES = ("solid", "dash", "dot", "dashdot")


def survival_plot(task: views.Task, test: SurvivalTest) -> Figure:
    names = tuple(group.name for group in test.groups)
    colour = colours(task.classes if set(names) <= set(task.classes) else names)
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
        for group, dash in zip(test.groups, cycle(_DASHES), strict=False)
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
