"""The formats of query results, and the choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ontology.store.errors import QueryError


@dataclass(frozen=True)
class Format:
    media_type: str
    extension: str
    aliases: tuple[str, ...] = ()
    """Other media types and short names by which clients ask for it."""


TABLE_FORMATS = (
    Format("application/sparql-results+json", "json", ("application/json", "srj")),
    Format("application/sparql-results+xml", "xml", ("application/xml", "text/xml", "srx")),
    Format("text/csv", "csv"),
    Format("text/tab-separated-values", "tsv"),
)
GRAPH_FORMATS = (
    Format("text/turtle", "ttl", ("application/turtle", "application/x-turtle", "text/n3", "turtle", "n3")),
    Format("application/rdf+xml", "rdf", ("application/xml", "text/xml", "rdfxml", "xml")),
    Format("application/n-triples", "nt", ("text/plain", "ntriples", "n-triples")),
    Format("application/ld+json", "jsonld", ("application/json", "json-ld", "json")),
)


def choose_format(offers: Sequence[Format], accept: str | None, name: str | None = None) -> Format:
    """The offer that `name` stands for, else the best for the Accept header (RFC 9110, 12.5.1).

    A name that fits no offer is ignored: clients send `format=` for the sake of other servers.
    """
    for offer in offers:
        if name and name.lower() in (offer.media_type, offer.extension, *offer.aliases):
            return offer
    qualities = _qualities(accept or "") or {"*/*": 1.0}
    best = max(offers, key=lambda offer: _preference(offer, qualities))
    if not _preference(best, qualities)[0]:
        types = ", ".join(offer.media_type for offer in offers)
        raise QueryError(f"The Accept header allows none of this result's formats: {types}.", 406)
    return best


def _qualities(accept: str) -> dict[str, float]:
    qualities = {}
    for item in accept.lower().split(","):
        media_range, *parameters = (part.strip() for part in item.split(";"))
        try:
            quality = next((float(p[2:]) for p in parameters if p.startswith("q=")), 1.0)
        except ValueError:
            continue
        if "/" in media_range and 0 <= quality <= 1:
            qualities[media_range] = quality
    return qualities


def _preference(offer: Format, qualities: dict[str, float]) -> tuple[float, int]:
    """The quality of the most specific range that matches, then how specific that range is."""
    kind = offer.media_type.partition("/")[0]
    for specificity, ranges in (
        (3, [offer.media_type]),
        (2, offer.aliases),
        (1, [f"{kind}/*"]),
        (0, ["*/*"]),
    ):
        if matches := [qualities[media_range] for media_range in ranges if media_range in qualities]:
            return max(matches), specificity
    return 0, 0
