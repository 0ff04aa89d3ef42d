"""What Latchkey is measured beside, and a relay that counts its round trips to PostgreSQL."""

import json
import socket
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from select import select

import webauthn
from stage import JSON, Stage
from support import glewlwyd


def glewlwyd_refreshes(stage: Stage, connections: int) -> JSON:
    with glewlwyd.serving(stage.folder, log_level="ERROR") as peer:
        return stage.generate(
            "refresh",
            pid=peer.pid,
            connections=connections,
            client_id="latchkey-cli",
            token_endpoint=f"{peer.issuer}/token",
            jwks_uri=f"{peer.issuer}/jwks",
            tokens=[peer.refresh_token() for _ in range(connections)],
        )


def py_webauthn_microseconds(stage: Stage) -> float:
    """The same assertion as Latchkey's own in-process check, from JSON and a stored COSE key."""
    assertion = json.dumps(stage.fixtures["assertion"])
    challenge, key = (bytes.fromhex(stage.fixtures[name]) for name in ["challenge", "public_key"])
    samples: list[float] = []
    end = time.monotonic() + stage.seconds / 3
    while not samples or time.monotonic() < end:
        start = time.process_time()
        for _ in range(100):
            webauthn.verify_authentication_response(
                credential=assertion,
                expected_challenge=challenge,
                expected_rp_id="example.com",
                expected_origin="https://example.com",
                credential_public_key=key,
                credential_current_sign_count=0,
                require_user_verification=True,
            )
        samples.append((time.process_time() - start) * 1e6 / 100)
    return statistics.median(samples)


class Relay:
    """Passes a loopback port's traffic on, and counts each time that an answer follows a question."""

    def __init__(self, target: int) -> None:
        self.target = target
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self.listener.getsockname()[1]
        self.round_trips = 0

    def accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self.carry, args=[self.listener.accept()[0]], daemon=True).start()

    def carry(self, client: socket.socket) -> None:
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self.target)) as database:
            for each in [client, database]:
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            has_asked = False
            while data := (source := select([client, database], [], [])[0][0]).recv(65536):
                self.round_trips += has_asked and source is database
                has_asked = source is client
                (database if has_asked else client).sendall(data)


@contextmanager
def relay(target: int) -> Iterator[Relay]:
    running = Relay(target)
    threading.Thread(target=running.accept, daemon=True).start()
    with running.listener:
        yield running
