"""A user's ontology, or an edited export, reduced to what is the user's own."""

from collections import Counter
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import dataclass

from ontology.exchange.generated import apart
from ontology.exchange.parsing import parse
from ontology.store.chunks import statements
from ontology.store.lines import Line, iri, join, split, units
from ontology.vocabulary import BASE, PREFIXES, RESOURCES, names_in

_IMPORTS = iri("owl:imports")
_SAMPLE = f"<{PREFIXES['sample']}"
_PATIENT = f"<{RESOURCES}patient/"
_SOURCES = {iri("owl:annotatedSource"), iri("owl:sourceIndividual")}


@dataclass(frozen=True)
class Imported:
    triples: str
    kept: int
    dropped: int  # triples that the product generates, or that cannot be kept
    ignored_imports: tuple[str, ...]
    not_kept: tuple[str, ...]  # those of them that the graph lacks, the likeliest to be the user's first


def read_ontology(data: bytes, name: str, chunks: Iterable[tuple[str, str]] = ()) -> Imported:
    """`chunks` are the present graph's, as (owner, N-Triples)."""
    lines = parse(data, name)
    stated = [line for line in lines if line[1] != _IMPORTS]
    added, like_ours = apart(stated)
    # A patient has no id of its own by which a deletion could find what is said of them.
    own = _without(added, lambda subject: subject.startswith(_PATIENT))
    imports = (value[1:-1] for _, predicate, value in lines if predicate == _IMPORTS)
    ignored = tuple(address for address in imports if not address.startswith(BASE))

    chunks = list(chunks)
    stored = {owner.removeprefix("sample:") for owner, _ in chunks if owner.startswith("sample:")}
    surviving = set(_without(own, lambda subject: _is_absent_sample(subject, stored)))
    lost = [line for line in added if line not in surviving] + _absent_from(chunks, like_ours)
    return Imported(join(own), len(own), len(stated) - len(own), ignored, tuple(map(" ".join, lost)))


def without_absent_samples(triples: str, stored: Container[str]) -> str:
    """An imported ontology without what it says of any sample whose id is not among the stored.

    Where a sample is only named, as in a list of members, the axiom stays: its address is opaque.
    """
    if _SAMPLE not in triples:
        return triples

    lines = (split(line) for line in triples.split("\n") if line)
    return join(_without(lines, lambda subject: _is_absent_sample(subject, stored)))


def _is_absent_sample(term: str, stored: Container[str]) -> bool:
    return term.startswith(_SAMPLE) and names_in(term[1:-1])[0] not in stored


def _without(lines: Iterable[Line], is_unwanted: Callable[[str], bool]) -> list[Line]:
    """The axioms that describe no unwanted resource."""
    return [
        line
        for axiom in units(lines)
        if not any(is_unwanted(line[2] if line[1] in _SOURCES else line[0]) for line in axiom)
        for line in axiom
    ]


def _absent_from(chunks: Iterable[tuple[str, str]], lines: list[Line]) -> list[Line]:
    """An edit adds a few statements of a kind, and a stale export thousands, so the rare kinds come first."""
    absent = {f"{' '.join(line)} .": line for line in lines}
    of_subjects = {line[0] for line in lines}
    numbers = []
    for owner, triples in chunks if absent else ():
        for statement in statements(owner, triples):
            if not absent.pop(statement, None) and statement.endswith("#double> ."):
                numbers.append(split(statement))
    held = {_by_value(line) for line in numbers if line[0] in of_subjects}
    left = [line for line in absent.values() if _by_value(line) not in held]
    kinds = Counter(line[1] for line in left)
    return sorted(left, key=lambda line: (kinds[line[1]], line))


def _by_value(line: Line) -> tuple[str, str, str | float]:
    """Each editor spells a number in its own way."""
    if line[2].endswith("#double>"):
        with suppress(ValueError):
            return line[0], line[1], float(line[2].split('"')[1])
    return line
