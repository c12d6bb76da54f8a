"""HTTP and WebSocket to one daemon."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException, HTTPResponse
from threading import Thread
from typing import Any, cast
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from .errors import Refused, Unreachable
from .types import Json

PATIENCE_S = 60.0


class Link:
    def __init__(self, url: str, client: str, token: str | None) -> None:
        self.base = f"{url if '://' in url else 'http://' + url}".rstrip("/") + "/api/v1"
        self.client = client
        self.headers = {"Tiptilt-Client": client} | ({"Authorization": f"Bearer {token}"} if token else {})
        self.opener = build_opener(ProxyHandler({}))

    def open(self, path: str, body: Json | None = None) -> HTTPResponse:
        """A GET, or with a body a POST."""
        data = None if body is None else json.dumps(body, allow_nan=False, default=plain).encode()
        try:
            request = Request(self.base + path, data, self.headers)
            return cast(HTTPResponse, self.opener.open(request, timeout=PATIENCE_S))
        except HTTPError as answer:
            with answer, suppress(ValueError, KeyError):
                error = json.load(answer)["error"]
                raise Refused(error["code"], error["message"], error["key"]) from None
            raise Unreachable(f"something else answers at {self.base}: {answer}") from None
        except (OSError, HTTPException) as error:
            raise Unreachable(f"no daemon answers at {self.base}: {error}; run `tiptilt serve`") from None

    def call(self, path: str, body: Json | None = None) -> Any:
        with self.open(path, body) as answer:
            return json.load(answer)

    @contextmanager
    def socket(self, **query: str | float) -> Iterator[ClientConnection]:
        url = f"{self.base.replace('http', 'ws', 1)}/telemetry?{urlencode(query)}"
        try:
            socket = connect(url, additional_headers=self.headers, proxy=None, close_timeout=0.5)
        except (OSError, WebSocketException) as error:
            raise Unreachable(f"no telemetry comes from {self.base}: {error}") from None
        with socket:
            yield socket

    @contextmanager
    def presence(self) -> Iterator[None]:
        """Keeps this client's control for as long as the process lives."""
        with self.socket(client=self.client, rate_hz=1) as socket:
            socket.recv(PATIENCE_S)
            Thread(target=_drain, args=[socket], daemon=True).start()
            yield


def _drain(socket: ClientConnection) -> None:
    """A socket that is not read answers no pings."""
    with suppress(WebSocketException):
        for _ in socket:
            pass


def plain(value: Any) -> Any:
    """Lets NumPy's numbers and arrays through."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"{value!r} cannot be sent as JSON")
    return value.tolist()
