"""The reference on its principal components or on those of its class means, and new samples on that map."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from analytics.diagnosis.results import Diagnosis
from app.knowledge import views
from app.server.web.addresses import address
from app.server.web.classes import lineage
from app.server.web.colours import INK, symbols, task_colours
from app.server.web.plots.figure import Figure, Trace, axis, figure, labels, rounded, subsample_note, text

if TYPE_CHECKING:
    from analytics.types import Matrix, Vector
    from app.knowledge.services.charts import Place, SampleMap

_CROWDED, _LONGEST_NAME = 200, 48


def map_plot(task: views.Task, found: SampleMap, dimensions: int = 2) -> Figure:
    shown, colour = found.samples, task_colours(task)
    scale = 1 if dimensions == 2 else 0.55
    shapes, traces = symbols(shown.classes) if dimensions == 2 else {}, []
    full = {one.id: one.name for one in task.tree}
    label = labels(map(full.__getitem__, shown.classes), _LONGEST_NAME)
    for place, name in enumerate(shown.classes):
        group = {"name": label[full[name]], "legendgroup": str(place)}
        marker = {"color": colour[name], "symbol": shapes.get(name, "circle")}
        if len(rows := shown.rows_of(name)):
            size = scale * (5 if len(shown.ids) > _CROWDED else 9)
            traces.append(
                _points(found.coordinates[rows, :dimensions], **group)
                | {
                    "text": [text(shown.names[row]) for row in rows],
                    "customdata": [address("samples", shown.ids[row]) for row in rows],
                    "marker": marker | {"size": size, "opacity": 0.6 if found.means else 0.85},
                }
            )
        if finest := [one for one in found.means if name in (it.id for it in lineage(task, one))]:
            traces.append(
                _points(np.array([found.means[one][:dimensions] for one in finest]), **group)
                | {
                    "text": [f"Mean of {text(full[one])}" for one in finest],
                    "hoverinfo": "text",
                    "showlegend": not len(rows),
                    "marker": marker | {"size": scale * 14, "line": {"color": INK, "width": 1}},
                }
                | ({"zorder": 1} if dimensions == 2 else {})
            )
    axes = {
        f"{name}axis": axis(_axis_title(found, index, briefly=dimensions > 2))
        for index, name in zip(range(len(found.explained)), "xyz"[:dimensions], strict=False)
    }
    if dimensions == 2:
        layout = axes | {"height": 400}
        # On one scale, or slight differences along the second axis would look as large as the first's.
        layout["yaxis"] = axes.get("yaxis", {}) | ({"scaleanchor": "x"} if found.means else {})
    else:
        camera: dict[str, object] = {"camera": {"eye": {"x": 1.6, "y": 1.6, "z": 0.8}}, "aspectmode": "cube"}
        layout = {"scene": axes | camera, "height": 560}
    return figure(traces, layout | {"legend": {"itemsizing": "constant"}}, note=_note(found))


def _axis_title(found: SampleMap, index: int, *, briefly: bool) -> str:
    share = found.explained[index]
    if not found.means:
        return f"PC{index + 1} ({share:.0%}{'' if briefly else ' of the variance'})"
    if not share:
        return "Variation within classes"
    return f"Axis {index + 1} ({share:.0%}{'' if briefly else ' of the class differences'})"


def _note(found: SampleMap) -> str:
    if not found.means:
        return (
            f"PCA of the reference's {found.genes:,} most variable genes, made without the labels. "
            + subsample_note(found.samples)
        )
    note = "Large marks are the means of the finest classes, on the axes in which they differ most."
    if found.samples.ids:
        note += " Small ones are the samples behind them, without their platforms' effects. "
    return note + subsample_note(found.samples)


def sample_on_map(diagnosis: Diagnosis, place: Place) -> list[Trace]:
    traces = []
    if len(place.neighbours):
        ring = {"symbol": "circle-open", "size": 16, "color": INK, "line": {"width": 0.8}}
        traces.append(_points(place.neighbours[:, :2], "neighbours") | {"marker": ring, "hoverinfo": "skip"})
    if place.own is not None:
        star = {"symbol": "star", "size": 20, "color": INK, "line": {"color": "white", "width": 1}}
        traces.append(
            _points(place.own[None, :2], "this sample") | {"text": [text(diagnosis.sample)], "marker": star}
        )
    return [trace | {"zorder": 2} for trace in traces]


def batch_on_map(task: views.Task, called: Sequence[tuple[Diagnosis, Vector]]) -> list[Trace]:
    colour = task_colours(task)
    stars = _points(np.array([place[:2] for _, place in called]), "your samples") | {
        "text": [text(f"{one.sample}: {one.diagnosis}") for one, _ in called],
        "hoverinfo": "text",
        "zorder": 2,
        "marker": {
            "symbol": "star",
            "size": 9 if len(called) > _CROWDED else 14,
            "color": [colour.get(str(one.call), INK) for one, _ in called],
            "line": {"color": INK, "width": 1},
        },
    }
    # Its own trace would give the legend the first sample's colour.
    key = {
        "name": stars["name"],
        "x": [None],
        "y": [None],
        "mode": "markers",
        "marker": {"symbol": "star", "color": INK},
    }
    return [stars | {"showlegend": False}, key]


def _points(coordinates: Matrix, name: str, **more: str) -> Trace:
    return dict(zip("xyz", rounded(coordinates.T), strict=False)) | {
        "type": "scatter" if coordinates.shape[1] == 2 else "scatter3d",
        "mode": "markers",
        "name": name,
        "hoverinfo": "text+name",
        **more,
    }
