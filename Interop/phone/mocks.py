"""Push services on loopback. A test queues the replies, which are those that the vendors document."""

import json
import queue
import socketserver
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from typing import Any

from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.events import DataReceived, RequestReceived, StreamEnded


@dataclass
class Received:
    path: str
    headers: dict[str, str]
    body: bytes


class Mock(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler: type[socketserver.BaseRequestHandler], tls: ssl.SSLContext | None) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.tls = tls
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        self.replies: dict[str, tuple[int, Any]] = {}
        self.received: queue.Queue[Received] = queue.Queue()

    def answer(self, request: Received) -> tuple[int, bytes]:
        """The reply whose key is in the request's path or body, or else a bare 200."""
        self.received.put(request)
        text = request.path + request.body.decode()
        status, body = next((reply for key, reply in self.replies.items() if key in text), (200, None))
        return status, b"" if body is None else json.dumps(body).encode()

    def next(self) -> Received:
        return self.received.get(timeout=30)


class HTTP1(BaseHTTPRequestHandler):
    server: Mock

    def do_POST(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, body = self.server.answer(Received(self.path, headers, self.rfile.read(int(headers["content-length"]))))
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class HTTP2(socketserver.BaseRequestHandler):
    """Speaks nothing else, as APNs does."""

    server: Mock

    def handle(self) -> None:
        assert self.server.tls
        with suppress(OSError), self.server.tls.wrap_socket(self.request, server_side=True) as stream:
            connection = H2Connection(H2Configuration(client_side=False, header_encoding="utf-8"))
            connection.initiate_connection()
            requests: dict[int, Received] = {}
            while data := stream.recv(65536):
                for event in connection.receive_data(data):
                    if isinstance(event, RequestReceived):
                        headers = {str(name): str(value) for name, value in event.headers}
                        requests[event.stream_id] = Received(headers[":path"], headers, b"")
                    elif isinstance(event, DataReceived):
                        requests[event.stream_id].body += event.data
                    elif isinstance(event, StreamEnded):
                        status, body = self.server.answer(requests.pop(event.stream_id))
                        connection.send_headers(event.stream_id, [(":status", str(status))])
                        connection.send_data(event.stream_id, body, end_stream=True)
                stream.sendall(connection.data_to_send())


@contextmanager
def running(certificate_and_key: tuple[str, str] | None = None) -> Iterator[Mock]:
    """HTTP/2 over TLS with a certificate, and plain HTTP/1 without."""
    tls = None
    if certificate_and_key:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(*certificate_and_key)
        tls.set_alpn_protocols(["h2"])
    with Mock(HTTP2 if tls else HTTP1, tls) as mock:
        threading.Thread(target=mock.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield mock
        finally:
            mock.shutdown()
