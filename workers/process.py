"""What a worker process needs besides its tasks: logs, a heartbeat and a GPU of its own."""

import os
from typing import Any, ClassVar

from billiard.process import current_process
from celery import bootsteps, signals

from agent.health import beat
from agent.logs import configure_logs
from agent.settings import load_settings


@signals.setup_logging.connect
def _log_as_json(**_: Any) -> None:
    configure_logs()


class Heartbeat(bootsteps.StartStopStep):
    requires: ClassVar = {"celery.worker.components:Timer"}

    def start(self, worker: Any) -> None:
        beat(settings := load_settings())
        worker.timer.call_repeatedly(30, beat, (settings,))


def place_on_gpu() -> None:
    """With CUDA_VISIBLE_DEVICES=0,1 and `--concurrency 2`, each child keeps one card. Call it before torch loads."""
    if cards := os.environ.get("CUDA_VISIBLE_DEVICES"):
        choices = cards.split(",")
        os.environ["CUDA_VISIBLE_DEVICES"] = choices[getattr(current_process(), "index", 0) % len(choices)]
