"""Spreads a one-off screen's batches over the cores.

The first batch is screened in this process, which loads the models and compiles the studies. Forks made after it
start with all of that, and share its memory.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from model.errors import TrialsieveError
from model.learned.encoder.cores import keep_to_one_core

Batch = TypeVar("Batch", bound=Sized)
Result = TypeVar("Result")

MOST_FORKS = 8  # the one process that reads the charts and keeps the results cannot feed more
_AHEAD = 3  # batches a fork, so that one slow batch leaves no core idle

_work: Callable[[Any], Any]  # in a fork


def map_in_forks(work: Callable[[Batch], Result], batches: Iterable[Batch], *, cores: int) -> Iterator[Result]:
    """As `map`. Batches and results are pickled, but `work` is not. It must not use the store or the network."""
    remaining = iter(batches)
    for batch in remaining:
        yield work(batch)
        if batch and cores > 1 and sys.platform == "linux":  # elsewhere a fork is missing, or unsafe
            yield from _in_forks(work, remaining, min(cores, MOST_FORKS))


def _in_forks(work: Callable[[Batch], Result], batches: Iterable[Batch], count: int) -> Iterator[Result]:
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), initializer=_begin, initargs=(work,))
    waiting: deque[Future[Result]] = deque()
    try:
        for batch in batches:
            waiting.append(pool.submit(_do, batch))
            if len(waiting) > _AHEAD * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool:
        raise TrialsieveError(
            "A screening process was killed, most likely for lack of memory. Lower models.threads and screen again: "
            "what is done has been kept."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    gc.freeze()  # or the collector would copy each shared page, and might close the parent's connections
    keep_to_one_core()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to answer
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _do(batch: object) -> Any:
    return _work(batch)


def _end_with_parent() -> None:
    """A parent that is killed tells nobody, and its forks would wait for ever with charts in their memory."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
