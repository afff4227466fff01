"""One limit on requests to a server, and one Retry-After, for all of a site's workers."""

import math
import time

from sqlalchemy import case, select

from agent.store.database import Store, insert
from agent.store.tables.shared import RateLimitRow


class SharedLimiter:
    """A `RateLimiter` whose next free turn is a row in the store. The workers' clocks must agree."""

    def __init__(self, store: Store, server: str, requests_per_second: float, longest_pause: float = math.inf) -> None:
        self._store = store
        self._server = server.rstrip("/")
        self._interval = 1 / requests_per_second if requests_per_second else 0.0
        self._longest_pause = longest_pause  # the row outlasts every process, so one wild header must not hold for ever
        self._free_at = self._looked_at = 0.0

    def reserve(self) -> float:
        if self._interval:
            start = self._move(not_before=time.time(), then=self._interval) - self._interval
            return max(0.0, start - time.time())
        if abs(time.time() - self._looked_at) >= 1:  # with no limit, another's pause may be noticed a second late
            with self._store.reading() as session:
                self._free_at = session.scalar(select(RateLimitRow.free_at).filter_by(server=self._server)) or 0.0
            self._looked_at = time.time()
        return max(0.0, self._free_at - time.time())

    def pause(self, seconds: float) -> None:
        self._free_at = self._move(not_before=time.time() + min(seconds, self._longest_pause), then=0.0)

    def _move(self, *, not_before: float, then: float) -> float:
        later = case((RateLimitRow.free_at > not_before, RateLimitRow.free_at), else_=not_before)
        with self._store.writing() as session:
            statement = insert(session, RateLimitRow).values(server=self._server, free_at=not_before + then)
            statement = statement.on_conflict_do_update(index_elements=["server"], set_={"free_at": later + then})
            return session.execute(statement.returning(RateLimitRow.free_at)).scalar_one()
