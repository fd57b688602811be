"""A class's colour, which is the same on every page, in every plot and in every report."""

from collections.abc import Iterator, Sequence
from colorsys import hls_to_rgb, rgb_to_hls
from functools import lru_cache
from itertools import chain, cycle, zip_longest

from app.knowledge import views

# Okabe and Ito's palette, with indigo, crimson and olive. Those that differ in hue come first.
_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _RED, _YELLOW = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442",
)  # fmt: skip
_INDIGO, _CRIMSON, _OLIVE = "#4b2a99", "#a5182b", "#7f9933"
_HUES = (_BLUE, _ORANGE, _GREEN, _PINK, _INDIGO, _CRIMSON, _OLIVE)
_PALETTE = (*_HUES, _SKY, _RED, _YELLOW)
_SYMBOLS = ("circle", "square", "diamond", "cross", "x", "circle-open", "square-open")

# The subgroups follow the field's custom of blue, red, yellow and green.
_CUSTOMARY = {
    "medulloblastoma": _BLUE,
    "glioma": _ORANGE,
    "normal-cerebellum": _GREEN,
    "normal-brain": _GREEN,
    "pnet": _PINK,
    "rhabdoid": _INDIGO,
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


# A family's members lie a step apart in hue, within a limit, and take these lightnesses in turn.
_HUE_STEP, _HUE_RANGE, _LIGHTNESS = 0.012, 0.12, (0.22, 0.54, 0.73, 0.33, 0.63)


@lru_cache(maxsize=256)
def colours(classes: tuple[str, ...], parents: tuple[str | None, ...] = ()) -> dict[str, str]:
    """`parents` gives each class's parent, if they form a tree. Then each family has shades of one hue."""
    parent = dict(zip_longest(classes, parents))
    families: dict[str, list[str]] = {label: [] for label in classes if parent[label] is None}
    for label in classes:
        root = label
        while (above := parent[root]) is not None:
            root = above
        if root != label:
            families[root].append(label)
    chosen = _distinct(list(families))
    for root, members in families.items():
        chosen |= zip(members, _shades(chosen[root], len(members)), strict=True)
    return {label: chosen[label] for label in classes}


def task_colours(task: views.Task) -> dict[str, str]:
    """Of every class in its tree."""
    return colours(tuple(one.id for one in task.tree), tuple(one.parent for one in task.tree))


def _distinct(classes: Sequence[str]) -> dict[str, str]:
    """A well-known class keeps its colour in any task; the others take the free ones in turn."""
    chosen: dict[str, str] = {}
    for label in classes:
        if (colour := _CUSTOMARY.get(label.casefold().replace(" ", ""))) and colour not in chosen.values():
            chosen[label] = colour
    shaded = chain.from_iterable(zip(*(_shades(colour, len(_LIGHTNESS)) for colour in _HUES), strict=True))
    free = chain([colour for colour in _PALETTE if colour not in chosen.values()], cycle(shaded))
    return {label: chosen.get(label) or next(free) for label in classes}


def _shades(colour: str, count: int) -> Iterator[str]:
    hue, _, saturation = rgb_to_hls(*(part / 255 for part in bytes.fromhex(colour[1:])))
    for place, lightness in zip(range(count), cycle(_LIGHTNESS)):
        turn = (place - (count - 1) / 2) * min(_HUE_STEP, _HUE_RANGE / count)
        shade = hls_to_rgb((hue + turn) % 1, lightness, min(saturation, 0.75))
        yield "#" + bytes(round(255 * part) for part in shade).hex()


def symbols(classes: Sequence[str]) -> dict[str, str]:
    """Shapes tell classes apart in grey print, and where two shades are close."""
    return dict(zip(classes, cycle(_SYMBOLS), strict=False))
