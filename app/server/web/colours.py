"""A class's colour, which is the same on every page, in every plot and in every report."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, cycle

# Okabe and Ito's palette, then the colours of Paul Tol's muted scheme that stand apart from it.
_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _RED, _YELLOW = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442",
)  # fmt: skip
_PALETTE = (_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _RED, "#332288", "#999933", "#882255", _YELLOW)
_SYMBOLS = ("circle", "square", "diamond", "cross", "x", "circle-open", "square-open")

# The subgroups follow the field's custom of blue, red, yellow and green.
_CUSTOMARY = {
    "medulloblastoma": _BLUE,
    "glioma": _ORANGE,
    "normal-cerebellum": _GREEN,
    "pnet": _PINK,
    "rhabdoid": _SKY,
    "classic": _BLUE,
    "desmoplastic": _RED,
    "alive": _BLUE,
    "dead": _RED,
    "wnt": _BLUE,
    "shh": _RED,
    "group3": _ORANGE,
    "group4": _GREEN,
}

INK, GREY = "#1b2430", "#8792a0"


@lru_cache(maxsize=256)
def colours(classes: tuple[str, ...]) -> dict[str, str]:
    """A well-known class keeps its colour in any task; the others take the free ones in turn."""
    chosen: dict[str, str] = {}
    for label in classes:
        if (colour := _CUSTOMARY.get(label.casefold().replace(" ", ""))) and colour not in chosen.values():
            chosen[label] = colour
    free = chain([colour for colour in _PALETTE if colour not in chosen.values()], cycle(_PALETTE))
    return {label: chosen.get(label) or next(free) for label in classes}


def symbols(classes: Sequence[str]) -> dict[str, str]:
    """Shapes tell classes apart in grey print, and once the colours repeat."""
    return dict(zip(classes, cycle(_SYMBOLS), strict=False))
