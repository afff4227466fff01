"""`make stack`: the demo's studies on workers and a schedule, against the sandbox FHIR server, until Ctrl-C."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from agent.demo import STUDIES
from agent.runs.broker import QUEUES, Broker
from agent.settings import Settings
from deploy.local.processes import BIN, Process, free_port, service, wait_until, worker
from deploy.local.servers import Postgres, RabbitMQ

SANDBOX = Path(__file__).resolve().parents[2] / "sandbox"


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="trialsieve-stack-")))
        print(f"Starting PostgreSQL, RabbitMQ and the sandbox. Logs are in {folder}.", flush=True)
        store, broker = stack.enter_context(Postgres(folder)), stack.enter_context(RabbitMQ(folder))
        sandbox = stack.enter_context(_sandbox(folder))
        sandbox.wait_for(lambda: "http://" in sandbox.log.read_text())
        ehr = sandbox.log.read_text().split()[-1]

        settings = folder / "settings.toml"
        sections = {"store": store.url, "broker": broker.url, "ehr": ehr, "write": ehr}
        settings.write_text("".join(f'[{name}]\nurl = "{url}"\n' for name, url in sections.items()))
        env = {"TRIALSIEVE_SETTINGS": str(settings)}

        def trialsieve(*arguments: str) -> None:
            own = {**os.environ, **env, "TRIALSIEVE_HOME": str(folder / "commands")}
            subprocess.run([BIN / "trialsieve", *arguments], env=own, check=True)

        trialsieve("migrate")
        trialsieve("cohort", "add", "everyone")
        trialsieve("study", "add", str(STUDIES), "--schedule", "0 * * * *")
        web, metrics = free_port(), free_port()
        processes = [
            *(worker(queue, folder, env) for queue in QUEUES),
            service("scheduler", ["trialsieve", "scheduler", "--metrics-port", metrics], folder, env),
            service("web", ["trialsieve", "serve", "--port", web], folder, env),
        ]
        for process in processes:
            stack.enter_context(process)
        queues = Broker(Settings(broker={"url": broker.url})).queues
        wait_until(lambda: all(queue.workers for queue in queues()), "the workers to start")
        trialsieve("run")
        print(
            f"\nWorklist     http://127.0.0.1:{web}\nFHIR server  {ehr}\nMetrics      http://127.0.0.1:{metrics}\n"
            f"Commands     export TRIALSIEVE_SETTINGS={settings}\n"
            f"An account   {BIN / 'trialsieve'} user add NAME --role admin\nCtrl-C stops it all, and deletes its data.",
            flush=True,
        )
        wait_until(lambda: not all(process.is_running() for process in processes), "a stop", seconds=float("inf"))
        stopped = next(process for process in processes if not process.is_running())
        sys.exit(f"{stopped.log.stem} stopped:\n{stopped.log.read_text()[-3000:]}")


def _sandbox(folder: Path) -> Process:
    command = f"{shlex.quote(sys.executable)} demo_charts.py | node --experimental-websocket --no-warnings server.js"
    return Process(["sh", "-c", command], folder / "sandbox.log", env=os.environ, cwd=SANDBOX)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        main()
