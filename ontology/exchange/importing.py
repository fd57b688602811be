"""A user's ontology, or an edited export, reduced to what is the user's own."""

from collections.abc import Container
from dataclasses import dataclass

from ontology.exchange.generated import users_own
from ontology.exchange.parsing import parse
from ontology.store.lines import Line, iri, join, split, units
from ontology.vocabulary import BASE, PREFIXES, names_in

_IMPORTS = iri("owl:imports")
_SAMPLE = f"<{PREFIXES['sample']}"
_SOURCES = {iri("owl:annotatedSource"), iri("owl:sourceIndividual")}


@dataclass(frozen=True)
class Imported:
    triples: str
    kept: int
    dropped: int  # triples that the product had generated
    ignored_imports: tuple[str, ...]


def read_ontology(data: bytes, name: str) -> Imported:
    lines = parse(data, name)
    stated = [line for line in lines if line[1] != _IMPORTS]
    own = users_own(stated)
    imports = (value[1:-1] for _, predicate, value in lines if predicate == _IMPORTS)
    ignored = tuple(address for address in imports if not address.startswith(BASE))
    return Imported(join(own), len(own), len(stated) - len(own), ignored)


def without_absent_samples(triples: str, stored: Container[str]) -> str:
    """An imported ontology without what it says of any sample whose id is not among the stored.

    Where a sample is only named, as in a list of members, the axiom stays: its address is opaque.
    """
    if _SAMPLE not in triples:
        return triples

    def describes_absent(line: Line) -> bool:
        subject = line[2] if line[1] in _SOURCES else line[0]
        return subject.startswith(_SAMPLE) and names_in(subject[1:-1])[0] not in stored

    axioms = units(split(line) for line in triples.split("\n") if line)
    return join(line for axiom in axioms if not any(map(describes_absent, axiom)) for line in axiom)
