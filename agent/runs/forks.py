"""Spreads screening over the cores, when there is no broker to spread it over workers.

The first task is done in this process, which loads the models and compiles the studies. Forks made after it start with
all of that, and share its memory.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import nullcontext, suppress
from typing import Any, TypeVar

from agent.store.database import Store
from model.errors import TrialsieveError
from model.learned.encoder.cores import keep_to_one_core

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_FORKS = 8  # the one process that fetches the charts and saves the results cannot feed more
_AHEAD = 3  # tasks a fork, so that one slow task leaves no core idle

_shared: Any  # in a fork


class ForkKilledError(TrialsieveError):
    def __init__(self) -> None:
        super().__init__(
            "A screening process was killed, most likely for lack of memory. Lower models.threads and try again: "
            "what is done has been kept."
        )


class Forks:
    def __init__(self, cores: int = 1, store: Store | None = None) -> None:
        """The forks may read from `store`."""
        self._store = store
        self._count = min(cores, MOST_FORKS) if sys.platform == "linux" else 1  # elsewhere a fork is missing, or unsafe
        self.room = _AHEAD * self._count  # how many tasks may be in hand
        self._warm: object = None
        self._pool: ProcessPoolExecutor | None = None

    def submit(
        self, work: Callable[[Shared, Task], Result], shared: Shared, task: Task, *, epoch: object = None
    ) -> Future[Result]:
        """The task and the result are pickled, but `shared` is not. `work` must not write, or use the network.

        Forks that were made with another `shared`, or in another `epoch`, are replaced.
        """
        if (shared, epoch) != self._warm or self._count == 1:
            self.retire()
            done = _here(work, shared, task)
            self._warm = shared, epoch
            return done
        if self._pool:
            with suppress(BrokenProcessPool):
                return self._pool.submit(_do, work, task)
            self._pool.shutdown(wait=False)
            self._pool = None
        with self._store.disconnected() if self._store else nullcontext(True) as may_fork:
            if may_fork:
                self._pool = ProcessPoolExecutor(self._count, multiprocessing.get_context("fork"), _begin, (shared,))
                return self._pool.submit(_do, work, task)  # which makes them all
        return _here(work, shared, task)

    def result(self, future: Future[Result]) -> Result:
        try:
            return future.result()
        except BrokenProcessPool:
            self.room = 1  # which takes the least memory, and lets a chart that kills its fork take no other with it
            raise ForkKilledError from None

    def retire(self) -> None:
        """The forks end once their tasks are done, and with them whatever they hold in memory."""
        pool, self._pool, self._warm = self._pool, None, None
        if pool:
            pool.shutdown()


def _here(work: Callable[[Shared, Task], Result], shared: Shared, task: Task) -> Future[Result]:
    done: Future[Result] = Future()
    done.set_result(work(shared, task))
    return done


def _begin(shared: object) -> None:
    global _shared
    _shared = shared
    gc.freeze()  # or the collector would copy each shared page, and might close the parent's connections
    keep_to_one_core()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to answer
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a server's own handler would keep the pool from ending it
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _do(work: Callable[[Any, Any], Result], task: object) -> Result:
    return work(_shared, task)


def _end_with_parent() -> None:
    """A parent that is killed tells nobody, and its forks would wait for ever with charts in their memory."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
