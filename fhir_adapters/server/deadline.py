"""A deadline for a whole HTTP answer. A socket's timeout is for one read, so a trickle would never meet it."""

import http.client
import io
import socket
import time
from typing import Any

from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

LEAST_BYTES = 2**16  # once an answer has begun, each timeout's worth of waiting must bring this much, or its end


class DeadlineAdapter(HTTPAdapter):
    """Its answers time out if they trickle, in the headers or the body. A long download that flows is not cut off."""

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        pool.ConnectionCls = _SecureConnection if pool.scheme == "https" else _Connection
        return pool


class _Paced(io.RawIOBase):
    """Only the time spent waiting counts, and not the time that the reader takes over what it has read."""

    def __init__(self, raw: Any, seconds: float) -> None:
        self._raw, self._seconds = raw, seconds
        self._begun, self._waited, self._received = False, 0.0, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._waited > self._seconds:
            raise TimeoutError("timed out")
        asked = time.monotonic()
        count = self._raw.readinto(buffer)
        self._waited += time.monotonic() - asked
        self._received += count
        if self._received >= LEAST_BYTES or not self._begun:
            self._begun, self._waited, self._received = True, 0.0, 0
        return count

    def close(self) -> None:
        self._raw.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        if seconds := sock.gettimeout():
            self.fp = io.BufferedReader(_Paced(self.fp.detach(), seconds))


class _Connection(HTTPConnection):
    response_class = _Response


class _SecureConnection(HTTPSConnection):
    response_class = _Response
