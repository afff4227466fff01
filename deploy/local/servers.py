"""A PostgreSQL and a RabbitMQ from the installed programs, each with its own folder and ports."""

import os
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Self

import psycopg
from kombu import Connection

from deploy.local.processes import Process, free_port


class Postgres(Process):
    def __init__(self, folder: Path) -> None:
        data, port = folder / "postgres", free_port()
        self.url = f"postgresql://trialsieve@127.0.0.1:{port}/postgres"
        programs = _program("initdb", "/usr/lib/postgresql/*/bin").parent
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        data.mkdir()
        if user:
            folder.chmod(0o711)
            shutil.chown(data, user)
        initdb = [programs / "initdb", "--auth=trust", "--username=trialsieve", "--encoding=UTF8", "--no-locale", data]
        subprocess.run(initdb, user=user, cwd=data, check=True, stdout=subprocess.DEVNULL)
        command = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", ""]
        super().__init__(command, folder / "postgres.log", env={}, user=user, cwd=data)

    def start(self) -> None:
        super().start()
        self.wait_for(self._answers)

    def kill(self) -> None:
        """Its children leave the process group, so they are stopped through it: at once, with no checkpoint."""
        if self._child and self.is_running():
            self._child.send_signal(signal.SIGQUIT)
            self._child.wait()
        super().kill()

    def _answers(self) -> bool:
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


class RabbitMQ(Process):
    def __init__(self, folder: Path) -> None:
        data, port, names_port = folder / "rabbitmq", free_port(), free_port()
        self.url = f"amqp://guest:guest@127.0.0.1:{port}//"
        data.mkdir()
        (data / "rabbitmq.conf").write_text(f"listeners.tcp.local = 127.0.0.1:{port}\n")
        env = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": data,
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": names_port,
            "ERL_FLAGS": "-kernel inet_dist_use_interface {127,0,0,1} +sbwt none",
            "RABBITMQ_NODENAME": "trialsieve@localhost",
            "RABBITMQ_DIST_PORT": free_port(),
            "RABBITMQ_CONF_ENV_FILE": data / "absent",
            "RABBITMQ_CONFIG_FILE": data / "rabbitmq.conf",
            "RABBITMQ_ENABLED_PLUGINS_FILE": data / "plugins",
            "RABBITMQ_MNESIA_BASE": data,
            "RABBITMQ_LOG_BASE": data,
        }
        self._names = Process([_program("epmd")], folder / "epmd.log", env=env)  # or Erlang leaves a daemon behind
        server = _program("rabbitmq-server")
        if server == Path("/usr/sbin/rabbitmq-server"):  # Debian's wrapper would use the system's own node
            server = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")
        super().__init__([server], folder / "rabbitmq.log", env=env, cwd=data)

    def __enter__(self) -> Self:
        self._names.start()
        try:
            return super().__enter__()
        except BaseException:
            self._names.kill()
            raise

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._names.kill()

    def start(self) -> None:
        super().start()
        self.wait_for(self._answers)

    def _answers(self) -> bool:
        with Connection(self.url) as connection:
            try:
                connection.connect()
            except (OSError, *connection.connection_errors):
                return False
        return True


def _program(name: str, elsewhere: str = "/usr/sbin") -> Path:
    found = shutil.which(name) or max(Path("/").glob(f"{elsewhere.lstrip('/')}/{name}"), default=None)
    if found is None:
        raise SystemExit(f"There is no {name} here. Install PostgreSQL and RabbitMQ, and put them on the PATH.")
    return Path(found)
