"""A user's ontology, or an edited export, reduced to what is the user's own."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass

from ontology.exchange.generated import users_own
from ontology.exchange.lines import Line, iri, join, split, units
from ontology.exchange.parsing import parse
from ontology.vocabulary import BASE, PREFIXES, names_in

_IMPORTS = iri("owl:imports")
_SOURCES = {iri("owl:annotatedSource"), iri("owl:sourceIndividual")}


@dataclass(frozen=True)
class Imported:
    triples: str
    kept: int
    dropped: int  # triples that the product had generated, or that describe a sample which it lacks
    ignored_imports: tuple[str, ...]


def read_ontology(data: bytes, name: str, samples: Container[str] | None = None) -> Imported:
    """`samples` are the ids of the stored samples: nothing said of any other is kept."""
    lines = parse(data, name)
    stated = [line for line in lines if line[1] != _IMPORTS]
    own = users_own(stated)
    if samples is not None:
        own = _without(own, lambda sample: sample not in samples)
    imports = (value[1:-1] for _, predicate, value in lines if predicate == _IMPORTS)
    ignored = tuple(address for address in imports if not address.startswith(BASE))
    return Imported(join(own), len(own), len(stated) - len(own), ignored)


def without_samples(triples: str, ids: Iterable[str]) -> str:
    """An imported ontology without what it says of these samples, which are being erased."""
    gone = set(ids)
    return join(_without([split(line) for line in triples.split("\n") if line], gone.__contains__))


def _without(lines: list[Line], is_gone: Callable[[str], bool]) -> list[Line]:
    """Where a sample is only named, as in a list of members, the axiom stays: its address is opaque."""

    def describes_gone(line: Line) -> bool:
        subject = line[2] if line[1] in _SOURCES else line[0]
        return subject.startswith(f"<{PREFIXES['sample']}") and is_gone(names_in(subject[1:-1])[0])

    return [line for unit in units(lines) if not any(map(describes_gone, unit)) for line in unit]
