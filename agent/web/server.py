"""Puts the application on a port."""

import socket

import uvicorn

from agent.runs.site import Site
from agent.web.app import create_app
from model.errors import InputError


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def make_server(site: Site) -> uvicorn.Server:
    """Uvicorn's own access log is off, since it prints whatever was typed into the address bar."""
    app, proxies = create_app(site), site.settings.web.proxies
    return uvicorn.Server(
        uvicorn.Config(app, log_config=None, access_log=False, server_header=False, forwarded_allow_ips=proxies)
    )
