"""Addresses and listening sockets, with errors that a user can act on."""

import errno
import ipaddress
import re
import socket

from ..errors import DriftvecError, TransientError

_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[0-9A-Fa-f:.]+)\]|(?P<host>[A-Za-z0-9_.-]+)):(?P<port>[0-9]{1,5})")


def split_address(address: str, complaint: str) -> tuple[str, int]:
    """The host and the port of HOST:PORT or [IPV6]:PORT. complaint: the error's message, if it is neither."""
    found = _ADDRESS.fullmatch(address)
    if not found or int(found["port"]) > 65535:
        raise DriftvecError(complaint)
    return found["ipv6"] or found["host"], int(found["port"])


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def listen(host: str, port: int, what: str) -> socket.socket:
    """what: how an error names the listener. A port that is taken may be free later, so that is transient."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:  # A TypeError comes from a host name that cannot be encoded.
        kind = TransientError if getattr(error, "errno", None) == errno.EADDRINUSE else DriftvecError
        raise kind(f"cannot listen for {what}: {getattr(error, 'strerror', error)}") from None
