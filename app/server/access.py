"""Who may read, and who may change anything."""

import ipaddress
import secrets
from dataclasses import dataclass
from typing import Literal, Self
from urllib.parse import unquote, urlsplit

from fastapi import Request
from starlette.exceptions import HTTPException

from app.errors import BadInput, Forbidden
from app.settings import Settings

TOKEN_FILE = "token"
TOKEN_COOKIE = "cnskb_token"
_OPEN_PATHS = {"/health", "/sign-in", "/sign-out"}
_OPEN_FOLDER = "/assets/"
_POSTS_THAT_CHANGE_NOTHING = {"/sparql", "/api/diagnose", "/diagnose", "/diagnose/report"}

Right = Literal["read", "write"]


@dataclass(frozen=True)
class Access:
    token: str | None
    read_token: str | None
    hosts: frozenset[str] | None  # besides loopback's own names; None allows any

    @classmethod
    def of(cls, settings: Settings) -> Self:
        token, read_token = (
            secret and secret.get_secret_value() for secret in (settings.token, settings.read_token)
        )
        local = is_loopback(settings.host)
        if not token and (read_token or not local):
            token = _generated_token(settings)
        if token and token == read_token:
            raise BadInput("CNSKB_READ_TOKEN is the same as the token that allows changes. Choose another.")
        hosts = frozenset(name.strip().lower() for name in settings.allowed_hosts.split(",") if name.strip())
        return cls(token or None, read_token or None, hosts if local else None)

    def right_of(self, token: str) -> Right | None:
        if not self.token or secrets.compare_digest(token.encode(), self.token.encode()):
            return "write"
        return (
            "read"
            if self.read_token and secrets.compare_digest(token.encode(), self.read_token.encode())
            else None
        )

    def right_of_request(self, request: Request) -> Right | None:
        return self.right_of(_presented_token(request))

    def check(self, request: Request) -> None:
        path, host = request.scope["path"], request.headers.get("host", "localhost")
        # A hostile page can point its own name at 127.0.0.1, and would then be allowed to read the answers.
        if self.hosts is not None and not (is_loopback(name := _host_name(host)) or name in self.hosts):
            raise Forbidden(
                "This server answers only to localhost. Add a proxy's name to CNSKB_ALLOWED_HOSTS."
            )
        writes = request.method not in ("GET", "HEAD", "OPTIONS") and path not in _POSTS_THAT_CHANGE_NOTHING
        if writes and _is_cross_site(request, host):
            raise Forbidden("A page of another site may not change this knowledge base.")
        if path in _OPEN_PATHS or path.startswith(_OPEN_FOLDER):
            return
        if not (right := self.right_of_request(request)):
            raise HTTPException(
                401,
                "Send the server's token in the header `Authorization: Bearer TOKEN`.",
                {"WWW-Authenticate": "Bearer"},
            )
        if writes and right != "write":
            raise Forbidden("This token is read-only.")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _host_name(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def _is_cross_site(request: Request, host: str) -> bool:
    """Browsers say where a request comes from; other clients send neither header."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != host


def _presented_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else unquote(request.cookies.get(TOKEN_COOKIE, ""))


def _generated_token(settings: Settings) -> str:
    path = settings.data_dir / TOKEN_FILE
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(secrets.token_urlsafe(32) + "\n")
    return path.read_text().strip()
