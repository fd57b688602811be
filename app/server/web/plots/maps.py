"""The reference on its principal components, and new samples on that map."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from analytics.diagnosis.results import Diagnosis
from app.knowledge import views
from app.server.web.addresses import address
from app.server.web.colours import INK, colours, symbols
from app.server.web.plots.figure import Figure, Trace, axis, figure, labels, rounded, subsample_note, text

if TYPE_CHECKING:
    from analytics.types import Matrix, Vector
    from app.knowledge.services.charts import Place, SampleMap

_CROWDED = 200


def map_plot(task: views.Task, found: SampleMap, dimensions: int = 2) -> Figure:
    shown, names = found.samples, "xyz"[:dimensions]
    size = (5 if len(shown.ids) > _CROWDED else 9) * (1 if dimensions == 2 else 0.55)
    shapes, traces = symbols(task.classes) if dimensions == 2 else {}, []
    label = labels(task.classes)
    for name, colour in colours(task.classes).items():
        rows = shown.rows_of(name)
        traces.append(
            _points(found.coordinates[rows, :dimensions], label[name])
            | {
                "text": [text(shown.names[row]) for row in rows],
                "customdata": [address("samples", shown.ids[row]) for row in rows],
                "marker": {
                    "color": colour,
                    "symbol": shapes.get(name, "circle"),
                    "size": size,
                    "opacity": 0.85,
                },
            }
        )
    axes = {
        f"{name}axis": axis(f"PC{index + 1} ({share:.0%}{' of the variance' if dimensions == 2 else ''})")
        for index, (name, share) in enumerate(zip(names, found.explained, strict=False))
    }
    camera = {"camera": {"eye": {"x": 1.6, "y": 1.6, "z": 0.8}}, "aspectmode": "cube"}
    layout = axes | {"height": 400} if dimensions == 2 else {"scene": axes | camera, "height": 560}
    return figure(
        traces,
        layout | {"legend": {"itemsizing": "constant"}},
        note=f"PCA of the reference's {found.genes:,} most variable genes. {subsample_note(shown)}",
    )


def sample_on_map(diagnosis: Diagnosis, place: Place) -> list[Trace]:
    rings = _points(place.neighbours[:, :2], "neighbours") | {
        "marker": {"symbol": "circle-open", "size": 16, "color": INK, "line": {"width": 0.8}},
        "hoverinfo": "skip",
    }
    if place.own is None:
        return [rings]
    star = _points(place.own[None, :2], "this sample") | {
        "text": [text(diagnosis.sample)],
        "marker": {"symbol": "star", "size": 20, "color": INK, "line": {"color": "white", "width": 1}},
    }
    return [rings, star]


def batch_on_map(task: views.Task, called: Sequence[tuple[Diagnosis, Vector]]) -> list[Trace]:
    colour = colours(task.classes)
    stars = _points(np.array([place[:2] for _, place in called]), "your samples") | {
        "text": [text(f"{one.sample}: {one.call}") for one, _ in called],
        "hoverinfo": "text",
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


def _points(coordinates: Matrix, name: str) -> Trace:
    return dict(zip("xyz", rounded(coordinates.T), strict=False)) | {
        "type": "scatter" if coordinates.shape[1] == 2 else "scatter3d",
        "mode": "markers",
        "name": name,
        "hoverinfo": "text+name",
    }
