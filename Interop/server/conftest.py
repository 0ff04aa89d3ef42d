import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Landing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"back at the client")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def callback():
    """A redirect URI at which a browser can arrive."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Landing) as landing:
        threading.Thread(target=landing.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{landing.server_port}/callback"
        landing.shutdown()
