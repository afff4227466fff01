"""What a worker process needs besides its tasks: logs, a heartbeat and a GPU of its own."""

import os
import subprocess
import sys
from typing import Any, ClassVar

from billiard.process import current_process
from celery import bootsteps, signals

from agent.operating.garbage import collect_seldom
from agent.operating.health import beat
from agent.operating.logs import configure_logs
from agent.settings import load_settings
from model.learned.encoder.gpu import expects_gpu

_TRY_GPU = "import torch; torch.ones(1, device='cuda').sum().item()"


@signals.setup_logging.connect
def _log_as_json(**_: Any) -> None:
    configure_logs()


@signals.worker_init.connect
def _collect_seldom(**_: Any) -> None:
    collect_seldom()


@signals.celeryd_after_setup.connect
def _insist_on_gpu(instance: Any, **_: Any) -> None:
    """A screen worker that should have a GPU takes no job without one. CUDA is tried apart: it survives no fork."""
    if "screen" in instance.app.amqp.queues.consume_from and expects_gpu(load_settings().models):
        os.environ["TRIALSIEVE_MODELS__DEVICE"] = "cuda"  # so that a child which loses the card later fails too
        tried = subprocess.run([sys.executable, "-c", _TRY_GPU], capture_output=True, text=True, check=False)
        if tried.returncode:
            errors = [line for line in tried.stderr.splitlines() if "Error: " in line]
            sys.exit(  # Celery only logs any other exception, and goes on
                f"This worker cannot use its GPU ({errors[-1] if errors else 'torch crashed'}). Check the driver, "
                "and that torch is a CUDA build that supports the card. Or set models.device to cpu."
            )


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
