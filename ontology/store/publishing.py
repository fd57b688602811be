"""Replaces one named graph in an external store, by the SPARQL 1.1 Graph Store Protocol."""

from collections.abc import Iterable

import requests
from requests.auth import HTTPBasicAuth, HTTPDigestAuth

from ontology.store.chunks import statements
from ontology.store.errors import PublishError
from ontology.vocabulary import BASE

DEFAULT_GRAPH = f"{BASE}graph"


def publish(
    chunks: Iterable[tuple[str, str]],
    url: str,
    *,
    graph_iri: str = DEFAULT_GRAPH,
    user: str | None = None,
    password: str | None = None,
) -> int:
    """Returns the number of triples that the graph now holds."""
    lines = dict.fromkeys(line for owner, triples in chunks for line in statements(owner, triples))
    try:
        challenge = requests.get(url, timeout=10).headers.get("WWW-Authenticate", "")
        scheme = HTTPDigestAuth if challenge.lower().startswith("digest") else HTTPBasicAuth
        requests.put(
            url,
            "\n".join(lines).encode(),
            params={"graph": graph_iri},
            headers={"Content-Type": "text/turtle"},
            auth=scheme(user, password or "") if user else None,
            timeout=(10, 3600),
        ).raise_for_status()
    except requests.RequestException as error:
        raise PublishError(f"The store did not take the graph: {error}") from None
    return len(lines)
