"""A server on loopback for the Swift tests of the HTTP client. It prints its port, and ends when its input closes."""

import json
import os
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

paths_seen: list[str] = []
hanging = threading.Event()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self) -> None:
        paths_seen.append(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/hang":
            hanging.set()
            threading.Event().wait(60)
        if self.path == "/once-hanging":
            hanging.wait(60)
        facts = {
            "method": self.command,
            "paths": paths_seen,
            "headers": {name.lower(): value for name, value in self.headers.items()},
            "body": body.hex(),
            "peer_port": self.client_address[1],
        }
        reply = b"x" * 100_000 if self.path == "/large" else json.dumps(facts).encode()
        self.send_response(302 if self.path == "/redirect" else 200)
        self.send_header("Location", "/elsewhere")
        self.send_header("Set-Cookie", "a=1")
        self.send_header("Set-Cookie", "b=2")
        if self.path == "/marks":
            for count in (30, 31):
                self.send_header(f"Marks-{count}", ("a" + "\u0301" * count).encode().decode("latin-1"))
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply)

    do_GET = do_HEAD = do_POST = do_PATCH = do_DELETE = answer


def tls_context(mode: str) -> ssl.SSLContext:
    name = "other.example" if mode == "wrong-name" else "localhost"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out root.pem"
    subprocess.run([*command.split(), "-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}"], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("root.pem", "key.pem")
    if mode in ("tls1.2", "cbc"):
        context.maximum_version = ssl.TLSVersion.TLSv1_2
    if mode == "cbc":
        context.set_ciphers("ECDHE-ECDSA-AES128-SHA256:ECDHE-ECDSA-AES128-SHA")
    if mode == "tls1.1":
        context.set_ciphers("ALL:@SECLEVEL=0")
        context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1_1
    return context


def main(mode: str, folder: str) -> None:
    os.chdir(folder)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if mode != "plain":
        server.socket = tls_context(mode).wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
