"""What every request passes first: the access rules and the size limits."""

from collections.abc import Callable

from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import TooLarge
from app.server.access import Access
from app.server.api.fields import has_form
from app.settings import MEGABYTE, Settings

_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    # As strict as /docs allows. The workbench's pages add a stricter policy, and a browser obeys both.
    (b"content-security-policy", b"default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'none'"),
]


class Guard:
    """Also the last resort for any failure, so that no traceback reaches a client, and no message the log."""

    def __init__(
        self,
        app: ASGIApp,
        access: Access,
        settings: Settings,
        respond: Callable[[Request, Exception], Response],
    ) -> None:
        self._app, self._access, self._settings, self._respond = app, access, settings, respond

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, started = Request(scope), False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                message["headers"] = [*message["headers"], *_HEADERS]
                # Any answer may hold patient data, and a cached copy would outlive their erasure.
                MutableHeaders(scope=message).setdefault("cache-control", "no-store")
            await send(message)

        try:
            self._access.check(request)
            await self._app(scope, self._limited(request, receive), send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = self._respond(request, error)
            if not started:
                await response(scope, receive, send_with_headers)

    def _limited(self, request: Request, receive: Receive) -> Receive:
        """Files are spooled to disk, so they may be far larger than a body that is held in memory."""
        setting = "max_upload_mb" if has_form(request) else "max_body_mb"
        limit, received = getattr(self._settings, setting), 0

        def check(size: int) -> None:
            if size > limit * MEGABYTE:
                raise TooLarge(f"The request is over the limit of {limit} MB. Raise CNSKB_{setting.upper()}.")

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        check(int(request.headers.get("content-length", 0)))
        return counting
