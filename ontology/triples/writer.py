"""N-Triples written straight from Python values, which is much faster than through an RDF library."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ontology.facts import Fact, Setting
from ontology.vocabulary import BGO, CNS, PREFIXES, segment

_XSD = PREFIXES["xsd"]
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"})


@dataclass(frozen=True)
class Chunk:
    """One owner's triples, and the shared facts that they mention, whose chunks may have needs in turn."""

    owner: str
    triples: str
    needs: tuple[Fact, ...] = ()


class Iri(str):
    """An address, where a plain str would be written as text."""

    __slots__ = ()

    def below(self, *names: object) -> Iri:
        return Iri("/".join((self, *(segment(str(name)) for name in names))))


def cns(name: str) -> Iri:
    return Iri(CNS + name)


def bgo(name: str) -> Iri:
    return Iri(BGO + name)


def printable(text: str) -> str:
    """Text that XML can carry: a control character becomes its Unicode picture, such as ␀."""
    return _NOT_XML.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd", text)


class Writer:
    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._lines: list[str] = []
        self._needs: dict[str, Fact] = {}

    def add(self, subject: str, /, **properties: Any) -> None:
        """States properties of a subject. A list states each of its values, and None states nothing.

        A name is a CNS property, or another vocabulary's as `prefix__name`; `a` is rdf:type.
        """
        for name, value in properties.items():
            start = f"<{subject}> {_predicate(name)} "
            for each in value if isinstance(value, list | tuple) else (value,):
                if term := _term(each):
                    self._lines.append(f"{start}{term} .\n")

    def add_named_values(self, subject: Iri, relation: str, values: Mapping[str, Setting]) -> None:
        """Names are data, never predicates: they may be any text at all."""
        for name, value in values.items():
            if value is not None:
                node = subject.below(relation.removeprefix("has_"), name)
                self.add(subject, **{relation: node})
                self.add(node, a=cns("NamedValue"), name=name)
                if isinstance(value, str | bool):
                    self.add(node, text=str(value))
                else:
                    self.add(node, number=float(value))

    def need(self, facts: Sequence[Fact]) -> None:
        self._needs.update((fact.owner, fact) for fact in facts)

    def chunk(self) -> Chunk:
        return Chunk(self._owner, "".join(dict.fromkeys(self._lines)), tuple(self._needs.values()))


@cache
def _predicate(name: str) -> str:
    prefix, _, local = ("rdf__type" if name == "a" else name).rpartition("__")
    return f"<{PREFIXES[prefix or 'cns']}{local}>"


def _term(value: Iri | str | int | float | None) -> str | None:
    if isinstance(value, Iri):
        return f"<{value}>"
    if isinstance(value, str):
        return f'"{printable(value).translate(_ESCAPES)}"'
    if isinstance(value, float):
        return f'"{float(value)!r}"^^<{_XSD}double>' if math.isfinite(value) else None
    return None if value is None else f'"{value:d}"^^<{_XSD}integer>'
