"""The far end of a webhook. Its URL is a secret, so no message here quotes any part of it."""

import base64
import http.client
import json
import os
import urllib.error
import urllib.request
from urllib.parse import unquote, urlsplit

from ..analysis.answer import Row
from ..errors import DriftvecError

ENVIRONMENT_VARIABLE = "DRIFTVEC_WEBHOOK"
_TIMEOUT_SECONDS = 10


class DeliveryError(Exception):
    """The receiver did not say that it has taken the alert."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirected POST would become a GET, whose success would pass for a delivery."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def check_url(url: str, name: str) -> None:
    """name: what the message calls it."""
    try:
        parts = urlsplit(url)
        is_good = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_good = False
    if not (is_good and url.isascii() and url.isprintable() and " " not in url):
        raise DriftvecError(
            f"{name} must be a URL that starts with http:// or https://, in ASCII and without spaces"
        )


class Receiver:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        credentials, _, host = parts.netloc.rpartition("@")
        self._url = parts._replace(netloc=host).geturl()
        self._headers = {"Content-Type": "application/json", "User-Agent": "driftvec"}
        if credentials:
            self._headers["Authorization"] = (
                "Basic " + base64.b64encode(unquote(credentials).encode()).decode()
            )
        self._opener = urllib.request.build_opener(_NoRedirects)

    @classmethod
    def named_by(cls, option: str) -> "Receiver | None":
        """That of --webhook, or else of the environment."""
        url = (option or os.environ.get(ENVIRONMENT_VARIABLE, "")).strip()
        if not url:
            return None
        check_url(url, "--webhook" if option else ENVIRONMENT_VARIABLE)
        return cls(url)

    def post(self, body: Row) -> None:
        request = urllib.request.Request(self._url, json.dumps(body).encode(), self._headers)
        try:
            self._opener.open(request, timeout=_TIMEOUT_SECONDS).close()
        except urllib.error.HTTPError as error:
            error.close()
            raise DeliveryError(f"status {error.code}") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            raise DeliveryError(type(cause).__name__) from None
