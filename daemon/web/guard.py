"""The checks that a request must pass before it reaches any route."""

import base64
import secrets
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ..runtime.listening import is_loopback
from .limits import MOST_ADDRESS_BYTES, MOST_HEADER_BYTES


class Guard:
    """With a token, every request must have it. Without one, a request must be addressed to loopback.

    That check of the Host header stops a web page that has pointed its own name at 127.0.0.1.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(scope) or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if len(scope["raw_path"]) + len(scope["query_string"]) > MOST_ADDRESS_BYTES:
            message = f"an address may have at most {MOST_ADDRESS_BYTES:,} bytes"
            return _refuse(HTTPStatus.REQUEST_URI_TOO_LONG, message)
        if sum(len(name) + len(value) for name, value in headers.raw) > MOST_HEADER_BYTES:
            message = f"the headers may have at most {MOST_HEADER_BYTES:,} bytes"
            return _refuse(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, message)
        if not self._token and not _names_loopback(headers.get("host", "")):
            message = "without a token, the server answers only to localhost and to loopback addresses"
            return _refuse(HTTPStatus.FORBIDDEN, message)
        if self._token and not secrets.compare_digest(_given_token(headers), self._token):
            message = "send the token as `Authorization: Bearer TOKEN`. In a browser, it is the password"
            challenge = {"WWW-Authenticate": 'Basic realm="driftvec", charset="UTF-8"'}
            return _refuse(HTTPStatus.UNAUTHORIZED, message, challenge)
        # Another site's page may link to the explorer. It could not read an answer, but could order work.
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and scope["path"] != "/":
            return _refuse(HTTPStatus.FORBIDDEN, "another site's page may not ask this server")
        if scope["method"] != "GET":
            return _refuse(HTTPStatus.METHOD_NOT_ALLOWED, "the server only reads: use GET", {"Allow": "GET"})
        if "transfer-encoding" in headers or headers.get("content-length", "0") != "0":
            return _refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "a request may have no body")
        return None


def _refuse(status: HTTPStatus, message: str, headers: dict[str, str] | None = None) -> Response:
    """The connection is closed, so that no body is read."""
    return JSONResponse({"error": message}, status, {"Connection": "close", **(headers or {})})


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


def _given_token(headers: Headers) -> bytes:
    """A bearer token, or the password of Basic authentication, which a browser asks its user for."""
    scheme, _, credentials = headers.get("authorization", "").encode("latin-1").partition(b" ")
    if scheme.lower() == b"bearer":
        return credentials.strip()
    try:
        return base64.b64decode(credentials).partition(b":")[2] if scheme.lower() == b"basic" else b""
    except ValueError:
        return b""
