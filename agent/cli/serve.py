"""`trialsieve serve`: the worklist and the JSON API."""

from typing import Annotated

import typer

from agent.cli.console import warn
from model.errors import InputError

app = typer.Typer()

Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 takes any that is free.")]


@app.command()
def serve(
    port: Port = 8000,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Beyond loopback, add a TLS proxy.")
    ] = "127.0.0.1",
) -> None:
    """Serve the worklist and the JSON API, until stopped."""
    from ipaddress import ip_address

    from agent.operating.logs import configure_logs
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.store.accounts import list_accounts
    from agent.web.server import listen, make_server, url_of

    with Site(load_settings()) as site, listen(host, port) as listener:
        web = site.settings.web
        if not (ip_address(listener.getsockname()[0]).is_loopback or web.url.startswith("https:") or web.allow_http):
            raise InputError(
                "Passwords and charts would cross the network unencrypted. Put a TLS proxy in front, and set web.url "
                "to its https address. If only this machine can reach the port, set web.allow_http to true."
            )
        with site.store.reading() as session:
            if not list_accounts(session):
                warn("There are no accounts yet. Make the first with `trialsieve user add NAME --role admin`.")
        server = make_server(site)
        typer.echo(f"Serving on {url_of(listener)}")
        configure_logs()
        server.run([listener])
