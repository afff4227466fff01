"""Child processes that can be started, killed and started again."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

BIN = Path(sys.executable).parent


class Process:
    """It runs in a group of its own, so that a kill reaches its children as a power cut would."""

    def __init__(self, command: Sequence[object], log: Path, *, env: Mapping[str, object], **options: Any) -> None:
        self.log = log
        self._command = [str(word) for word in command]
        self._options = options | {"env": {name: str(value) for name, value in env.items()}}
        self._child: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._child and self.is_running():
            self._child.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(20)
        self.kill()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._child = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **self._options
            )

    def kill(self) -> None:
        if self._child:
            with suppress(ProcessLookupError):
                os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()
            self._child = None

    def is_running(self) -> bool:
        return bool(self._child and self._child.poll() is None)

    def wait_for(self, ready: Callable[[], object]) -> None:
        wait_until(lambda: not self.is_running() or ready(), f"{self.log.stem} to start")
        if not self.is_running():
            raise RuntimeError(f"{self.log.stem} did not start:\n{self.log.read_text()[-3000:]}")


def service(name: str, command: Sequence[object], folder: Path, env: Mapping[str, object]) -> Process:
    """One of our own commands, with a home of its own, as if on another machine."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("TRIALSIEVE_")}
    program, *arguments = command
    env = {**inherited, **env, "TRIALSIEVE_HOME": folder / name}
    return Process([BIN / str(program), *arguments], folder / f"{name}.log", env=env)


def worker(queues: str, folder: Path, env: Mapping[str, object], *, app: str = "workers") -> Process:
    command = ["celery", "-A", app, "--quiet", "worker", "-Q", queues]
    return service(queues.replace(",", "-"), command, folder, env)


def wait_until(condition: Callable[[], object], what: str, *, seconds: float = 300) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds:.0f} seconds for {what}.")
        time.sleep(0.1)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
