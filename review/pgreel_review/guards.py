"""What every request must pass, and the headers that every answer gets.

The token is the first part of each path. A cookie would also be sent to every other server on this machine.
"""

import secrets
from re import fullmatch

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 64 * 2**20

_HEADERS = {
    "content-security-policy": "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class Guards:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.root = app, f"/{token}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._refusal(scope) or self.app
        return await app({**scope, "root_path": self.root}, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # Any port, since an SSH tunnel may end on another.
        if not fullmatch(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", host):
            return PlainTextResponse("pgreel review answers only as 127.0.0.1 or localhost.", 403)
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("pgreel review answers only its own page.", 403)
        first_part = "/".join(scope["path"].split("/")[:2])
        if not secrets.compare_digest(first_part.encode(), self.root.encode()):
            return PlainTextResponse(
                "Open the address that pgreel review printed. Its token is new at each start.", 403
            )
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request must state its length.", 411)
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return PlainTextResponse(f"The limit for an upload is {MAX_BODY_BYTES // 2**20} MB.", 413)
        return None
