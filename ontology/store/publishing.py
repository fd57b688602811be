"""Replaces one named graph in an external store, by SPARQL 1.1 Update.

The triples go to a staging graph, and one MOVE puts that in place. A Graph Store PUT would be shorter, but
when it fails Virtuoso keeps the part that had arrived, in place of the old graph.
"""

from collections.abc import Iterable
from contextlib import suppress

import pyoxigraph as ox
import requests
from requests.auth import HTTPBasicAuth, HTTPDigestAuth

from ontology.errors import OntologyError
from ontology.store.chunks import statements
from ontology.store.errors import PublishError
from ontology.store.updates import insertions
from ontology.vocabulary import BASE

DEFAULT_GRAPH = f"{BASE}graph"
CONNECT_SECONDS = 10
UPDATE_SECONDS = 60
MOVE_SECONDS = 3600

_TRANSACTION_TOO_LARGE = "SR325"
_ADDRESSES = "Give its SPARQL Update address, such as http://localhost:8890/sparql-auth for Virtuoso."


def publish(
    chunks: Iterable[tuple[str, str]],
    url: str,
    *,
    graph_iri: str = DEFAULT_GRAPH,
    user: str | None = None,
    password: str | None = None,
) -> int:
    """Returns the number of triples published."""
    try:
        graph, staging = ox.NamedNode(graph_iri), ox.NamedNode(f"{graph_iri}-staging")
    except ValueError:
        raise OntologyError(f"The graph's name must be an absolute IRI, such as {DEFAULT_GRAPH}.") from None
    lines = dict.fromkeys(line for owner, triples in chunks for line in statements(owner, triples))
    discard_staging = f"DROP SILENT GRAPH {staging}"
    with requests.Session() as session:
        store = _Store(session, url)
        try:
            store.sign_in(user, password)
            store.update_graphs(discard_staging)  # what an interrupted run left
            try:
                for update in insertions(lines, str(staging)):
                    store.update(update)
            except BaseException:
                with suppress(PublishError):
                    store.update_graphs(discard_staging)
                raise
        except PublishError as error:
            raise PublishError(f"{error} The published graph was not changed.") from None
        try:
            store.update_graphs(f"MOVE {staging} TO {graph}")
        except PublishError as error:
            raise PublishError(f"{error} It was putting the new graph in place: publish again.") from None
    return len(lines)


class _Store:
    def __init__(self, session: requests.Session, url: str) -> None:
        scheme, _, rest = url.partition("://")
        if "@" in rest.partition("/")[0]:
            raise OntologyError(
                "Leave the password out of the address. Use --user and CNSKB_PUBLISH_PASSWORD."
            )
        if scheme.lower() not in ("http", "https"):
            raise OntologyError(f"The store's address must start with http:// or https://. {_ADDRESSES}")
        self._session = session
        self._has_updated = False
        self._url = url.replace("/sparql-graph-crud", "/sparql")  # Virtuoso's two doors to the same store

    def sign_in(self, user: str | None, password: str | None) -> None:
        """Sends nonsense, which any store refuses, so that no data goes to an address that only says OK."""
        response = self._post("NOT AN UPDATE")
        if user:
            digest = "digest" in response.headers.get("WWW-Authenticate", "").lower()
            self._session.auth = (
                HTTPDigestAuth(user, password or "")
                if digest
                else HTTPBasicAuth(user.encode(), (password or "").encode())
            )
            response = self._post("NOT AN UPDATE")
        if response.status_code < 300:
            raise PublishError(f"{self._url} does not run updates. {_ADDRESSES}")

    def update(self, text: str) -> None:
        self._require_success(self._post(text))

    def update_graphs(self, text: str) -> None:
        """An update of whole graphs: one transaction, or row by row if Virtuoso cannot log one so large."""
        response = self._post(text, MOVE_SECONDS)
        if response.status_code >= 300 and _TRANSACTION_TOO_LARGE in response.text.partition("\n")[0]:
            response = self._post(f"DEFINE sql:log-enable 3 {text}", MOVE_SECONDS)
        self._require_success(response)

    def _require_success(self, response: requests.Response) -> None:
        if response.status_code >= 300:
            raise PublishError(f"The store at {self._url} {self._refusal(response)}")
        self._has_updated = True

    def _post(self, update: str, seconds: float = UPDATE_SECONDS) -> requests.Response:
        try:
            return self._session.post(
                self._url, {"update": update}, timeout=(CONNECT_SECONDS, seconds), allow_redirects=False
            )
        except requests.exceptions.SSLError:
            problem = "failed the TLS handshake. For a private authority, set REQUESTS_CA_BUNDLE."
        except requests.ReadTimeout:
            problem = f"gave no answer in {seconds:g} s. Check its load."
        except requests.RequestException, ValueError:
            problem = "cannot be reached. Check the address, and that the store is running."
        raise PublishError(f"The store at {self._url} {problem}")

    def _refusal(self, response: requests.Response) -> str:
        match response.status_code:
            case 401 if not self._session.auth:
                return "wants a password. Give --user, and set CNSKB_PUBLISH_PASSWORD."
            case 401:
                return "refused the user or password. Check --user and CNSKB_PUBLISH_PASSWORD."
            case 403:
                return "does not let this user write. Grant the right to update, or give another --user."
            case 404 | 405 | 415:
                return f"takes no updates there (status {response.status_code}). {_ADDRESSES}"
            case _ if response.is_redirect:
                return f"has moved to {response.headers['Location']}. If you trust that address, give it."
        # The first line alone: stores go on to quote the update, which holds patients' data.
        cause = response.text.strip().partition("\n")[0][:200]
        advice = "See its log." if self._has_updated else "Check the address, and that --user may write."
        return f"refused the update with status {response.status_code}: {cause!r}. {advice}"
