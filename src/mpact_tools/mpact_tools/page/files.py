"""The answer to each HTTP request: one of the page's files, a socket, or a refusal."""

from collections.abc import Collection
from http import HTTPStatus
from pathlib import Path

from websockets.datastructures import Headers
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection

from mpact_tools.page.access import Access

_FILES = {f"/{path.name}": path for path in (Path(__file__).parent / "static").iterdir()}
_FILES["/"] = _FILES["/index.html"]
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_CONTENT_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"


def answer_http(
    access: Access, sockets: Collection[str], connection: ServerConnection, request: Request
) -> Response | None:
    """A file or a refusal; or None, to go on and open the socket at one of those paths."""
    host = " ".join(request.headers.get_all("Host"))
    path, _, query = request.path.partition("?")
    if not access.is_own_host(host):
        return connection.respond(HTTPStatus.FORBIDDEN, f"Open this page at {access.address}.\n")
    # The page's scripts and styles are no secret, and a browser asks for them without the token.
    if (path in sockets or path in ("/", "/index.html")) and not access.admits(query):
        return connection.respond(
            HTTPStatus.FORBIDDEN, "Open the whole address that mpact printed, with its token.\n"
        )
    if path in sockets:
        if request.headers.get_all("Origin") == [access.origin(host)]:
            return None
        return connection.respond(HTTPStatus.FORBIDDEN, "Only mpact's own page may connect.\n")
    if not (file := _FILES.get(path)):
        return connection.respond(HTTPStatus.NOT_FOUND, "There is no such file.\n")
    body = file.read_bytes()
    headers = {
        "Content-Type": f"{_TYPES[file.suffix]}; charset=utf-8",
        "Content-Length": str(len(body)),
        "Content-Security-Policy": _CONTENT_POLICY,
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
        "Connection": "close",
    }
    return Response(HTTPStatus.OK, HTTPStatus.OK.phrase, Headers(headers), body)
