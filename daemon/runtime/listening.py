"""Addresses and listening sockets, with errors that a user can act on."""

import errno
import ipaddress
import re
import socket

from ..errors import DriftvecError, TransientError

_ADDRESS = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9_.-]+)):([0-9]{1,5})")


def split_address(address: str, complaint: str) -> tuple[str, int]:
    found = _ADDRESS.fullmatch(address)
    if not found or int(found[3]) > 65535:
        raise DriftvecError(complaint)
    return found[1] or found[2], int(found[3])


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def listen(host: str, port: int, what: str) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except (OSError, TypeError) as error:
        kind = TransientError if getattr(error, "errno", None) == errno.EADDRINUSE else DriftvecError
        raise kind(f"cannot listen for {what}: {getattr(error, 'strerror', error)}") from None
