"""`trialsieve scheduler`: runs each study on its schedule."""

import signal
from typing import Annotated

import typer

from model.errors import InputError

app = typer.Typer()


@app.command()
def scheduler(
    metrics_port: Annotated[int | None, typer.Option(help="Serve Prometheus metrics on this port.")] = None,
    metrics_host: Annotated[str, typer.Option(help="The address for the metrics.")] = "127.0.0.1",
) -> None:
    """Start each study's runs on its schedule, until stopped. With no broker, they run in this process."""
    from prometheus_client import start_http_server

    from agent.operating.logs import configure_logs
    from agent.operating.metrics import make_registry
    from agent.operating.scheduler import make_scheduler
    from agent.runs.site import Site
    from agent.settings import load_settings

    configure_logs()
    with Site(load_settings()) as site:
        if metrics_port is not None:
            try:
                start_http_server(metrics_port, metrics_host, make_registry(site.store))
            except OSError as error:
                raise InputError(f"Cannot serve metrics: {error.strerror}. Choose another --metrics-port.") from None
        schedule = make_scheduler(site)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            schedule.start()
        except KeyboardInterrupt:
            site.stopping.set()
            schedule.shutdown()  # the job in hand is finished, and the rest wait in the store
