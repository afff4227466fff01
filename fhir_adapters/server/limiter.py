"""The site's limit on the rate of requests."""

import threading
import time
from typing import Protocol


class RateLimiter(Protocol):
    """Hands out turns to send a request. It is called from several threads, and never sleeps."""

    def reserve(self) -> float:
        """Take the next turn, and return the seconds to wait for it."""

    def pause(self, seconds: float) -> None:
        """Give nobody a turn for this long, as a Retry-After header asks."""


class LocalLimiter:
    """A limit that holds within one process. A rate of 0 leaves only the pauses."""

    def __init__(self, requests_per_second: float) -> None:
        self._interval = 1 / requests_per_second if requests_per_second else 0.0
        self._next_free = 0.0
        self._lock = threading.Lock()

    def reserve(self) -> float:
        with self._lock:
            now = time.monotonic()
            start = max(now, self._next_free)
            self._next_free = start + self._interval
        return start - now

    def pause(self, seconds: float) -> None:
        with self._lock:
            self._next_free = max(self._next_free, time.monotonic() + seconds)
