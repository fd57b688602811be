"""How well methods do: the comparison and the minimal panel."""

from collections.abc import Sequence

from analytics.findings import MethodScore, PanelPoint
from app.server.web.colours import GREY, INK
from app.server.web.plots.figure import Figure, Trace, axis, figure, rule, ticks
from ontology.facts import TaskComparison, TaskPanel

_ACCURACY = axis("Balanced accuracy (95% interval)", range=[0, 1.03], tickformat=".0%")


def comparison_plot(comparison: TaskComparison) -> Figure:
    results = comparison.results
    one_selector = len({one.selector for one in results}) == 1
    names = [one.classifier if one_selector else f"{one.classifier}, {one.selector}" for one in results]
    accuracies, errors = _measured(results)
    dots = {
        "mode": "markers",
        "x": accuracies,
        "y": list(range(len(names))),
        "error_x": errors,
        "hoverinfo": "x+y",
    }
    traces = [_series("method", dots) | {"showlegend": False}]
    if comparison.chance is not None:
        traces.append(rule("guessing", [comparison.chance] * 2, [-0.6, len(names) - 0.4]))
    layout = {
        "height": 130 + 24 * len(names),
        "showlegend": True,
        "xaxis": _ACCURACY,
        "yaxis": axis("Method", range=[len(names) - 0.4, -0.6], **ticks(names)),
    }
    return figure(traces, layout)


def panel_plot(panel: TaskPanel) -> Figure:
    sizes = [point.size for point in panel.curve]
    accuracies, errors = _measured(panel.curve)
    curve = {"mode": "lines+markers", "x": sizes, "y": accuracies, "error_y": errors, "hoverinfo": "x+y"}
    traces = [_series("each size", curve), rule("chosen size", [len(panel.features)] * 2, [0, 1.03])]
    layout = {
        "height": 360,
        "xaxis": axis("Genes in the panel", type="log", tickvals=sizes),
        "yaxis": _ACCURACY,
    }
    return figure(traces, layout, reliable=panel.reliable)


def _measured(scores: Sequence[MethodScore | PanelPoint]) -> tuple[list[float], dict[str, object]]:
    return [one.balanced_accuracy for one in scores], {
        "array": [one.interval[1] - one.balanced_accuracy for one in scores],
        "arrayminus": [one.balanced_accuracy - one.interval[0] for one in scores],
        "symmetric": False,
        "color": GREY,
        "thickness": 1.2,
        "width": 3,
    }


def _series(name: str, points: Trace) -> Trace:
    return points | {
        "type": "scatter",
        "name": name,
        "marker": {"color": INK, "size": 8},
        "line": {"width": 1.5},
    }
