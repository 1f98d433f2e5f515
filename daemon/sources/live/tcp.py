"""A socket that takes a document on each line, and answers `ok N` once the first N are in the journal."""

import contextlib
import hmac
import logging
import re
import select
import socket
import threading
import time

from ...config.options import Options
from ...errors import DriftvecError
from ...runtime.listening import is_loopback, listen, split_address
from ...store.journal import Journal
from .first_lines import kind_of_file
from .lines import READ_BYTES, JournalFeed, LineSplitter

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 1000
MAX_TOKEN_BYTES = 1000
_AUTH_SECONDS = 10
_ACK_SECONDS = 1.0
_FAREWELL_SECONDS = 2.0
# Any web page can make a browser post to a local port.
_HTTP = re.compile(rb"[A-Z]{3,7} /\S* HTTP/[12]\.[01]\r")


def bind(url: str, token: bytes) -> socket.socket:
    host, port = split_address(url.partition("://")[2].rstrip("/"), f"{url} must be tcp://HOST:PORT")
    if not token and not is_loopback(host):
        raise DriftvecError(
            f"{url} listens beyond this machine, so it needs a token. Set DRIFTVEC_TOKEN or --token-file"
        )
    return listen(host, port, url)


class _Connection:
    """Served by a thread of its own, which never blocks on a client that does not read."""

    def __init__(self, client: socket.socket, journal: Journal, options: Options) -> None:
        self._socket, self._journal, self._options = client, journal, options
        self._splitter = LineSplitter()
        self._safe = 0  # how many of its lines are in the journal
        self._answered = 0  # the count in the last `ok`
        self._unsent = b""  # what the socket has yet to take of that answer
        self._is_hung_up = False
        self.is_trusted = False  # it has sent the token, or needs none
        self.heard_at = self._answered_at = time.monotonic()

    def serve(self, token: bytes) -> None:
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        data = self._authenticate(token) if token else b""
        if data is None:
            return self._farewell(b"error the first line must be: auth TOKEN\n")
        self.is_trusted = True
        while True:
            data = data or self._receive()
            lines = self._splitter.feed(data)
            if lines and lines[0].number == 1 and _HTTP.fullmatch(lines[0].content):
                return self._farewell(b"error this port takes a document on each line, not HTTP\n")
            if lines and lines[0].number == 1 and (kind := kind_of_file(lines, self._options)):
                log.warning("Refused a connection that starts as %s does. Name such a file as a source", kind)
                return self._farewell(f"error this port takes a document on each line, not {kind}\n".encode())
            if lines and not self._journal.append(lines):
                return self._farewell(b"error the daemon is stopping\n")
            self._safe = self._splitter.count
            if not data:
                return self._farewell(b"")
            data = b""

    def hang_up(self) -> None:
        self._is_hung_up = True
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _wait(self, events: int, seconds: float) -> bool:
        """Whether one of the events came in time."""
        poll = select.poll()
        poll.register(self._socket, events)
        return bool(poll.poll(max(seconds, 0) * 1000))

    def _authenticate(self, token: bytes) -> bytes | None:
        """What came after the first line, or None if that line is not `auth TOKEN`."""
        data, deadline = b"", time.monotonic() + _AUTH_SECONDS
        while b"\n" not in data and len(data) < 2 * MAX_TOKEN_BYTES:
            if not self._wait(select.POLLIN, deadline - time.monotonic()):
                return None
            if not (more := self._socket.recv(4096)):
                return None
            data += more
        first, _, rest = data.partition(b"\n")
        return rest if hmac.compare_digest(first.strip(), b"auth " + token) else None

    def _receive(self) -> bytes:
        while True:
            # An answer to a client that has closed its socket makes its system drop what it has yet to send.
            # So while text keeps coming, answers are rare.
            if time.monotonic() - self._answered_at > _ACK_SECONDS or not self._wait(select.POLLIN, 0):
                self._answer()
            self._wait(select.POLLIN | select.POLLOUT if self._unsent else select.POLLIN, _ACK_SECONDS)
            if self._is_hung_up:
                raise ConnectionAbortedError  # so that half a line is not taken for a last one
            with contextlib.suppress(BlockingIOError):
                data = self._socket.recv(READ_BYTES)
                self.heard_at = time.monotonic()
                return data

    def _answer(self) -> None:
        """Each answer covers the ones before it, so those that find no room are left out."""
        self._answered_at = time.monotonic()
        while self._unsent or self._safe > self._answered:
            if not self._unsent:
                self._unsent, self._answered = b"ok %d\n" % self._safe, self._safe
            try:
                self._unsent = self._unsent[self._socket.send(self._unsent) :]
            except BlockingIOError:
                return
            except OSError:
                self._unsent = b""  # The client has gone, but what it sent can still be read.

    def _farewell(self, message: bytes) -> None:
        """Send the last `ok` and the message, and end the connection."""
        self._answer()
        last = b"ok %d\n" % self._safe if self._safe > self._answered else b""
        self._socket.settimeout(_FAREWELL_SECONDS)
        self._socket.sendall(self._unsent + last + message)
        self._socket.shutdown(socket.SHUT_WR)
        # Closing on unread text would reset the connection, and the client might never see the message.
        deadline = time.monotonic() + _FAREWELL_SECONDS
        while self._socket.recv(READ_BYTES) and time.monotonic() < deadline:
            pass


class Listener(JournalFeed):
    def __init__(self, listener: socket.socket, token: bytes, journal: Journal, options: Options) -> None:
        host, port = listener.getsockname()[:2]
        super().__init__(f"tcp://{f'[{host}]' if ':' in host else host}:{port}", journal)
        self._listener, self._token, self._options = listener, token, options
        self._connections: set[_Connection] = set()
        self._is_listening = True
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()
        log.info("Listening on %s", self.label)

    def _accept(self) -> None:
        self._listener.settimeout(0.2)
        while self._is_listening:
            try:
                client, _ = self._listener.accept()
            except TimeoutError:
                continue
            except OSError as error:
                log.warning("%s cannot accept a connection: %s", self.label, error)
                time.sleep(0.5)
                continue
            # Refusing the newcomer would let silent clients lock everybody else out.
            if len(self._connections) >= MAX_CONNECTIONS:
                idlest = min(list(self._connections), key=lambda other: (other.is_trusted, other.heard_at))
                self._connections.discard(idlest)
                idlest.hang_up()
            connection = _Connection(client, self._journal, self._options)
            self._connections.add(connection)
            threading.Thread(target=self._serve, args=[client, connection], daemon=True).start()

    def _serve(self, client: socket.socket, connection: _Connection) -> None:
        with client, contextlib.suppress(OSError):
            connection.serve(self._token)
        self._connections.discard(connection)

    def _stop_listening(self) -> None:
        self._is_listening = False
        self._thread.join()
        self._listener.close()

    def stop(self) -> None:
        self._stop_listening()
        super().stop()

    def close(self) -> None:
        self._stop_listening()
        super().close()
        for connection in list(self._connections):
            connection.hang_up()
