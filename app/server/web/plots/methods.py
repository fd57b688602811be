"""How well methods do: the confusion matrix, the comparison and the minimal panel."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from analytics.findings import MethodScore, PanelPoint
from app.server.web.colours import GREY, INK
from app.server.web.plots.figure import Figure, Trace, axis, figure, labels, ticks
from ontology.facts import TaskComparison, TaskPanel

if TYPE_CHECKING:
    from app.knowledge import views

_ACCURACY = axis("Balanced accuracy (95% interval)", range=[0, 1.03], tickformat=".0%")
_DASHED = {"color": GREY, "dash": "dash", "width": 1}


def confusion_plot(task: views.Task) -> Figure:
    counts = [[task.performance.confusion[seen][best] for best in task.classes] for seen in task.classes]
    cells = {
        "type": "heatmap",
        "z": [[count / max(sum(row), 1) for count in row] for row in counts],
        "text": [list(map(str, row)) for row in counts],
        "texttemplate": "%{text}",
        "hovertemplate": "%{text} observed as %{y},<br>most probably %{x}<extra></extra>",
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, "#f4f6f8"], [1, "#27415c"]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    names = ticks(list(labels(task.classes).values())) | {"ticks": "", "showline": False, "fixedrange": True}
    layout = {
        "height": min(200 + 36 * len(counts), 900),
        "xaxis": axis("Most probable class", **names),
        "yaxis": axis("Observed class", autorange="reversed", **names),
    }
    return figure([cells], layout)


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
        traces.append(_rule("guessing", [comparison.chance] * 2, [-0.6, len(names) - 0.4]))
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
    traces = [_series("each size", curve), _rule("chosen size", [len(panel.features)] * 2, [0, 1.03])]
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


def _rule(name: str, x: Sequence[float], y: Sequence[float]) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": x,
        "y": y,
        "line": _DASHED,
        "hoverinfo": "skip",
    }
