"""Who may use the server: its own page, and off loopback only with the token."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADER = "x-skyfollow"  # a browser lets another site send it only after asking, and is never told yes
MOST_JSON_BYTES = 2**22
_PROTECTIONS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def token_for(host: str) -> str | None:
    """A new token, where a server on this address needs one."""
    return None if is_loopback(host) else secrets.token_urlsafe(24)


class Guard:
    """Only /api/ reads or changes anything. The rest is the page's own code, and downloads under secret names."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_PROTECTIONS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_protected)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if self._token is None and not _names_loopback(host):  # else a site could point its own name at this machine
            return 403, "This server answers only as localhost."
        if not scope["path"].startswith("/api/"):
            return None
        if self._token and not secrets.compare_digest(headers.get(HEADER, "").encode(), self._token.encode()):
            return 401, "This server needs its token. Open the whole address that skyfollow ui printed."
        if HEADER not in headers or headers.get("origin", f"://{host}").partition("://")[2] != host:
            return 403, "Only skyfollow's own page may use this server."
        is_unbounded = "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MOST_JSON_BYTES
        if scope["method"] == "POST" and is_unbounded:
            return 413, f"A request must state its size, and the limit is {MOST_JSON_BYTES >> 20} MiB."
        return None


def _names_loopback(host_header: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False
