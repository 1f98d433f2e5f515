"""A webhook's receiver on loopback, for the benchmarks and the tests."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

SECRET = "T0KEN-in-the-path"


@dataclass(frozen=True)
class Post:
    body: dict[str, Any]
    headers: Message
    time: float  # on the monotonic clock


class _Handler(BaseHTTPRequestHandler):
    server: "LocalReceiver"

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.posts.append(Post(body, self.headers, time.monotonic()))
        self.send_response(self.server.answer(body))
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


class LocalReceiver(ThreadingHTTPServer):
    def __init__(self, answer: Callable[[dict[str, Any]], int] = lambda _: 200, port: int = 0) -> None:
        """answer: gives the status for a body."""
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer = answer
        self.posts: list[Post] = []
        self.url = f"http://127.0.0.1:{self.server_port}/{SECRET}"

    @property
    def ids(self) -> list[int]:
        return [post.body["id"] for post in self.posts]

    def handle_error(self, *_: object) -> None:
        """A daemon that is killed hangs up."""

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
