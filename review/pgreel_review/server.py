"""Putting the routes together, and serving them on loopback."""

import getpass
import os
import secrets
import signal
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psycopg
import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from psycopg_pool import PoolTimeout
from starlette.requests import ClientDisconnect

from pgreel.common.messages import explain, say
from pgreel.database.access import connect, resolve
from pgreel.database.connection import Connection, is_pooled, scalar, session_settings
from pgreel.database.server.places import describe
from pgreel_extension.runtime.errors import PgreelError
from pgreel_review import browsing, highlights, judging, saving, screen_time, searching, topics, watching
from pgreel_review.guards import Guards
from pgreel_review.site import Site

ROUTERS = [each.routes for each in (browsing, searching, topics, judging, screen_time, watching, highlights, saving)]


def serve(dsn: str | None, port: int, searcher: str | None) -> None:
    """Print the page's address and answer until interrupted."""
    dsn = resolve(dsn)
    with connect(dsn) as connection:
        searcher = _default_searcher(connection) if searcher is None else searcher
        connection.execute("SELECT reel._check_searcher(%s)", [searcher])
        if session_settings() and is_pooled(connection):
            raise PgreelError("with PGREEL_ROOTS, the review page needs a direct connection, not a pooler")
        database = describe(connection)
    token = secrets.token_urlsafe(24)
    # uvicorn raises the signal again once it has stopped, and the folder is to be removed first.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        _listen(port) as listener,
        tempfile.TemporaryDirectory(prefix="pgreel-review-", ignore_cleanup_errors=True) as folder,
        suppress(KeyboardInterrupt),
    ):
        app = Guards(_application(Site(dsn, searcher, Path(folder))), token)
        config = uvicorn.Config(app, log_level="warning", proxy_headers=False, ws="none")
        say(f"Reviewing {database}. Open this address, and press Ctrl+C to stop.")
        _Server(config, f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/").run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, address: str) -> None:
        super().__init__(config)
        self.address = address

    async def main_loop(self) -> None:
        """The address comes only now, since a signal during the start may be lost or end in a traceback."""
        print(self.address, flush=True)
        await super().main_loop()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Hang up first: a paused video never finishes its download, and this cancels searches. Writes go on."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


def _default_searcher(connection: Connection) -> str:
    """The login name, or the role's own if that belongs to another role."""
    try:
        login = getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        login = None
    query = "SELECT coalesce((SELECT login WHERE reel._is_own(NULL, login)), current_user) FROM CAST(%s AS text) login"
    return scalar(connection, query, [login])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise PgreelError(f"cannot listen on port {port}: {reason}; choose another, or leave out --port") from None
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgment.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _application(site: Site) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Site]]:
        async with site.quick, site.warm:
            yield {"site": site}

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    for router in ROUTERS:
        app.include_router(router, prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    for kind in (psycopg.Error, PgreelError, OSError, UnicodeError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _failure)
    return app


async def _failure(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 400, f"{'.'.join(map(str, first['loc'][1:] or first['loc']))}: {first['msg']}"
    elif isinstance(error, UnicodeError):
        status, message = 400, "the text is not valid Unicode"
    elif isinstance(error, PoolTimeout):
        status, message = 503, "the database does not answer; check it with: pgreel db status"
    else:
        wrong_input = isinstance(error, psycopg.DataError) or getattr(error, "sqlstate", None) == "22023"
        status, message = 400 if wrong_input else 409, explain(error) or ""
    return JSONResponse({"detail": message}, status)
