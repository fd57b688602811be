"""The query files. An example starts with a comment: its title, and below that its question."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ontology.vocabulary import PREFIXES

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    question: str
    text: str


@cache
def named_query(name: str) -> str:
    return _read(_FOLDER / "named" / f"{name}.rq")


def examples() -> list[Example]:
    return [_example(path) for path in sorted(_FOLDER.glob("examples/*.rq"))]


def _example(path: Path) -> Example:
    text = _read(path)
    title, *question = re.findall(r"^# (.*)", text, flags=re.MULTILINE)
    return Example(path.stem, title, " ".join(question), text)


def _read(path: Path) -> str:
    """A query with the prefixes that it uses declared below its comment, so that any endpoint can run it."""
    comment, body = re.split(r"^(?!#)", path.read_text("utf-8"), maxsplit=1, flags=re.MULTILINE)
    used = [f"PREFIX {name}: <{iri}>\n" for name, iri in PREFIXES.items() if re.search(rf"\b{name}:", body)]
    return "".join((comment, *used, body))
