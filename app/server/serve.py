"""Runs the service until it is stopped."""

import gc
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from app.data.bundled import EXAMPLE
from app.errors import BadInput, UserError
from app.knowledge.base import KnowledgeBase
from app.server.access import TOKEN_FILE, Access
from app.server.application import create_app
from app.settings import Settings

_GRACE_SECONDS = 5


def serve(settings: Settings, say: Callable[[str], None]) -> None:
    with _listener(settings) as listener, KnowledgeBase(settings) as kb:
        access = Access.of(settings)
        config = uvicorn.Config(
            create_app(kb, access),
            log_level="warning",
            access_log=False,  # addresses hold sample names and queries
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        kb.tasks.refit_outdated()
        threading.Thread(target=_warm_up, args=(kb,), daemon=True).start()
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        say(f"cnskb is ready at http://{host}:{listener.getsockname()[1]} (data in {settings.data_dir})")
        if access.token and not settings.token:
            say(f"Requests need the token in {settings.data_dir / TOKEN_FILE}")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
        kb.jobs.interrupt()


def _listener(settings: Settings) -> socket.socket:
    """Bound first, so that a port in use is reported at once."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise BadInput(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}. "
            "Choose another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each answer may wait 40 ms
    return listener


def _warm_up(kb: KnowledgeBase) -> None:
    """Load what the first requests would otherwise wait for."""
    kb.ontology.queries.start()
    with suppress(UserError):
        example = kb.diagnoses.read(EXAMPLE)
        gc.freeze()  # the libraries and the catalogue are here to stay, and need no more scanning
        kb.diagnoses.diagnose(example)
        kb.graph.catch_up()
