"""A user's ontology, or an edited export, reduced to what is the user's own."""

from dataclasses import dataclass

from ontology.exchange.generated import users_own
from ontology.exchange.lines import iri, join
from ontology.exchange.parsing import parse
from ontology.vocabulary import BASE


@dataclass(frozen=True)
class Imported:
    triples: str
    kept: int
    dropped: int  # triples that the product had generated
    ignored_imports: tuple[str, ...]


def read_ontology(data: bytes, name: str) -> Imported:
    lines = parse(data, name)
    imports = [value[1:-1] for _, predicate, value in lines if predicate == iri("owl:imports")]
    stated = [line for line in lines if line[1] != iri("owl:imports")]
    own = users_own(stated)
    ignored = tuple(address for address in imports if not address.startswith(BASE))
    return Imported(join(own), len(own), len(stated) - len(own), ignored)
