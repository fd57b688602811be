"""A task's measures, out of fold or in a validation: ROC curves, calibration and the confusion matrix."""

from itertools import cycle

import numpy as np

from analytics.evaluation.performance import Metrics
from app import wording
from app.knowledge import views
from app.server.web.colours import INK, task_colours
from app.server.web.plots.figure import DASHES, Figure, Trace, axis, figure, labels, rounded, rule, ticks

_SHARE = {"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.2, "fixedrange": True}


def performance_plots(task: views.Task, measured: Metrics) -> dict[str, object]:
    """None for a plot that these measures cannot fill."""
    return {
        "confusion": confusion_plot(task, measured),
        "confusion_rows": confusion_rows(task, measured),
        "roc": roc_plot(task, measured) if any(one.roc for one in measured.per_class.values()) else None,
        "calibration": calibration_plot(measured) if measured.calibration else None,
    }


def roc_plot(task: views.Task, measured: Metrics) -> Figure:
    """Each class of the top level against the rest."""
    colour, label = task_colours(task), labels(measured.per_class)
    curves: list[Trace] = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": f"{label[name]} (AUC {wording.number(one.auc)})",
            "x": [0, *rounded(np.linspace(0, 1, len(one.roc)))],
            "y": [0, *one.roc],
            "line": {"color": colour.get(name, INK), "dash": dash},
            "hoverinfo": "x+y+name",
        }
        for (name, one), dash in zip(measured.per_class.items(), cycle(DASHES))
        if one.roc
    ]
    layout = {
        "height": 380,
        "showlegend": True,
        "xaxis": axis("1 \N{MINUS SIGN} specificity", **_SHARE),
        "yaxis": axis("Sensitivity", **_SHARE),
    }
    traces = [*curves, rule("guessing", [0, 1], [0, 1]) | {"showlegend": False}]
    return figure(traces, layout, note="Each class against the rest, at every 5% of specificity.")


def calibration_plot(measured: Metrics) -> Figure:
    bins = measured.calibration
    most = max((one.samples for one in bins), default=1)
    dots = {
        "type": "scatter",
        "mode": "markers",
        "name": "measured",
        "x": rounded([one.probability for one in bins]),
        "y": rounded([one.right for one in bins]),
        "text": [wording.counted(one.samples, "sample") for one in bins],
        "marker": {"color": INK, "size": [round(6 + 16 * (one.samples / most) ** 0.5) for one in bins]},
        "cliponaxis": False,
        "hoverinfo": "x+y+text",
    }
    layout = {
        "height": 380,
        "showlegend": False,
        "xaxis": axis("Probability given to the most probable class", **_SHARE),
        "yaxis": axis("Share in which it was right", **_SHARE),
    }
    note = "Dots on the line are well calibrated. Larger ones stand for more samples."
    return figure([rule("calibrated", [0, 1], [0, 1]), dots], layout, note=note)


def confusion_rows(task: views.Task, measured: Metrics) -> list[tuple[str | int, ...]]:
    """With a header. A validation may lack some classes, and may have samples for which none was named."""
    observed = [label for label in task.classes if label in measured.per_class]
    rows = [[measured.confusion[seen].get(best, 0) for best in task.classes] for seen in observed]
    unnamed = [measured.per_class[seen].samples - sum(row) for seen, row in zip(observed, rows, strict=True)]
    table: list[tuple[str | int, ...]] = [("observed", *task.classes, "(none)")]
    for seen, row, rest in zip(observed, rows, unnamed, strict=True):
        table.append((seen, *row, rest))
    return table if any(unnamed) else [row[:-1] for row in table]


def confusion_plot(task: views.Task, measured: Metrics) -> Figure:
    header, *rows = confusion_rows(task, measured)
    counts = np.array([row[1:] for row in rows], int)
    cells = {
        "type": "heatmap",
        "z": rounded(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)),
        "text": counts.astype(str).tolist(),
        "texttemplate": "%{text}",
        "hovertemplate": "%{text} observed as %{y},<br>most probably %{x}<extra></extra>",
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, "#f4f6f8"], [1, "#27415c"]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    across, down = (
        ticks(list(labels(map(str, names)).values())) | {"ticks": "", "showline": False, "fixedrange": True}
        for names in (header[1:], [row[0] for row in rows])
    )
    layout = {
        "height": min(200 + 36 * len(rows), 900),
        "xaxis": axis("Most probable class", **across),
        "yaxis": axis("Observed class", autorange="reversed", **down),
    }
    return figure([cells], layout)
