import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from agent.runs.broker import Broker, BrokerUnavailableError
from agent.settings import Settings


@pytest.mark.parametrize(("host", "heard"), [("127.0.0.1", b"AMQP"), ("localhost", None)])
def test_over_tls_only_the_host_that_the_certificate_names_is_spoken_to(certificate, monkeypatch, host, heard):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)

    def listen():
        with suppress(OSError), context.wrap_socket(listener.accept()[0], server_side=True) as connection:
            return connection.recv(4)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(60)
        listening = pool.submit(listen)
        with pytest.raises(BrokerUnavailableError):
            Broker(Settings(broker={"url": f"amqps://{host}:{listener.getsockname()[1]}"})).queues()
    assert listening.result() == heard
