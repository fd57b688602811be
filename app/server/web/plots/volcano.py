"""Every gene's difference between a class and the rest, against its significance."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from analytics.features import Feature
from app.server.web.colours import INK
from app.server.web.plots.figure import Figure, Trace, axis, figure, gene_labels, rounded

if TYPE_CHECKING:
    from analytics.statistics.contrasts import Contrast
    from analytics.types import Indices

SIGNIFICANT = 0.05

# Of the genes that fall on one spot of a grid this fine, only one is drawn.
_GRID = 90
_NAMED = 3
_FAINT = "#c3cad2"


def volcano_plot(
    contrast: Contrast, features: Sequence[Feature], chosen: Collection[str], colour: str
) -> Figure | None:
    """Rings mark the `chosen` features. Values of an unknown scale have no fold change, but have an SNR."""
    has_folds = np.isfinite(contrast.fold_change).any()
    with np.errstate(divide="ignore"):
        x = np.log2(contrast.fold_change) if has_folds else contrast.snr
    y = -np.log10(np.maximum(contrast.p_value, np.finfo(float).tiny))
    if not len(tested := np.flatnonzero(np.isfinite(x) & np.isfinite(y))):
        return None
    spots = [np.round(_GRID * its[tested] / (np.ptp(its[tested]) or 1)) for its in (x, y)]
    drawn = tested[np.unique(np.column_stack(spots), axis=0, return_index=True)[1]]
    ringed = tested[[features[column].name in chosen for column in tested.tolist()]]

    def points(name: str, columns: Indices, **marker: object) -> Trace:
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": rounded(x[columns]),
            "y": rounded(y[columns]),
            "text": gene_labels([features[column] for column in columns]) if name != "others" else None,
            "hoverinfo": "text" if name != "others" else "skip",
            "marker": {"size": 4} | marker,
        }

    significant = contrast.fdr <= SIGNIFICANT
    traces = [
        points("others", drawn[~significant[drawn]], color=_FAINT),
        points(f"FDR ≤ {SIGNIFICANT}", drawn[significant[drawn]], color=colour),
        points("discriminant", ringed, color=INK, symbol="circle-open", size=7),
    ]
    # The arrows fan out, since the best genes often lie close together.
    best = ringed[np.argsort(-y[ringed])[:_NAMED]]
    names = [
        {
            "x": float(x[column]),
            "y": float(y[column]),
            "text": name,
            "ax": -48 if x[column] > 0 else 48,
            "ay": 14 * place - 12,
            "arrowhead": 0,
            "arrowwidth": 0.7,
            "bgcolor": "#fffc",
        }
        for place, (column, name) in enumerate(
            zip(best, gene_labels([features[it] for it in best]), strict=True)
        )
    ]
    layout = {
        "height": 340,
        "annotations": names,
        "xaxis": axis("log<sub>2</sub> fold change" if has_folds else "Signal-to-noise ratio"),
        "yaxis": axis("\N{MINUS SIGN}log<sub>10</sub> p", rangemode="tozero"),
    }
    note = f"{significant.sum():,} of {len(tested):,} features have an FDR of {SIGNIFICANT} or less."
    return figure(traces, layout, note=note)
