"""Gets the jobs that pages ask for done, while the pages go on answering."""

import logging
import threading

from agent.runs.dispatch import advance
from agent.runs.site import Site
from agent.settings import Settings

log = logging.getLogger(__name__)


class Background:
    """It has a Site of its own, since one screener is not safe to share with the threads that serve pages."""

    def __init__(self, settings: Settings) -> None:
        self._site = Site(settings)
        self._wanted = threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Call it once the jobs are committed."""
        self._wanted.set()

    def close(self) -> None:
        """The job in hand is finished, and the rest wait in the store."""
        self._site.stopping.set()
        self.wake()
        self._thread.join()

    def _work(self) -> None:
        with self._site as site:
            while not site.stopping.is_set():
                self._wanted.wait()
                self._wanted.clear()
                try:
                    advance(site)
                except Exception:
                    log.warning("Jobs could not be started", exc_info=True)
                    site.stopping.wait(site.settings.scheduler.tick_seconds)
                    self.wake()
