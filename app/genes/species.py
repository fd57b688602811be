"""Whether genes are the mouse's. Most symbols differ from ours only in case, which proves nothing."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from app.data.tables import read_table
from app.genes.catalogue import load_catalogue
from app.genes.identifiers import symbol_keys
from app.readers.words import share, spread

_MOUSE_ID = re.compile(r"ENSMUS[GT]\d{11}|MGI:\d+")
_MOUSE_CASE = re.compile(r"[A-Z][a-z][a-z\d.-]*")
_PREDICTED_MOUSE_GENE = re.compile(r"GM\d{3,}")
_JUDGED = 1000  # features, of any number


def is_mouse(features: Sequence[str]) -> bool:
    """By its ids, or by having more symbols that only the mouse has (Trp53) than only humans have (TP53)."""
    if share(features, _MOUSE_ID.search) > 0.5:
        return True
    return _are_mouse_symbols(tuple(spread(features, _JUDGED)))


@lru_cache(maxsize=16)
def _are_mouse_symbols(features: tuple[str, ...]) -> bool:
    identifiers, keys = load_catalogue().identifiers, symbol_keys(features)
    of_mouse = [key for key in keys if key in _mouse_symbols() or _PREDICTED_MOUSE_GENE.fullmatch(key)]
    if 2 * len(of_mouse) <= len(keys):
        return False
    mouse_only = [key for key in of_mouse if not identifiers.named(key)]
    human_only = (identifiers.official.keys() & keys).difference(of_mouse)
    return len(mouse_only) > len(human_only)


def species_note(features: Sequence[str]) -> str | None:
    if is_mouse(features):
        return "These are mouse genes. Only a task whose reference is of mice makes a call on them."
    if share(features, _MOUSE_CASE.fullmatch) > 0.5 and share(features, load_catalogue().is_gene) > 0.5:
        return "The symbols are written as mouse genes' are, but are human genes', and were read as human."
    return None


@cache
def _mouse_symbols() -> frozenset[str]:
    return frozenset(symbol_keys(read_table("mouse-symbols")["symbol"]))
