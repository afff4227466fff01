"""A relay in front of the broker, which keeps every byte that is sent to it."""

import select
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit

_PUBLISH = b"\x00\x3c\x00\x28"  # the class and method of basic.publish


class Wiretap(socketserver.ThreadingTCPServer):
    daemon_threads = True
    alarmed = False  # as a broker that is short of disk, which stops reading from whoever publishes

    def __init__(self, broker_url):
        super().__init__(("127.0.0.1", 0), _Relay)
        parts = urlsplit(broker_url)
        self.broker, self.sent, self.clients = (parts.hostname, parts.port or 5672), [], []
        self.url = parts._replace(
            netloc=f"{parts.netloc.rpartition('@')[0]}@127.0.0.1:{self.server_address[1]}"
        ).geturl()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def cut(self):
        for client in self.clients:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def server_close(self):
        self.shutdown()
        super().server_close()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.clients.append(client := self.request)
        self.server.sent.append(sent := bytearray())
        with suppress(OSError), socket.create_connection(self.server.broker) as broker:
            while data := (side := select.select([client, broker], [], [])[0][0]).recv(65536):
                if side is client:
                    sent += data
                    if self.server.alarmed and _PUBLISH in sent:
                        continue
                (broker if side is client else client).sendall(data)
