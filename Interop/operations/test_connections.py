"""Slow clients, overload and certificate reload."""

import http.client
import os
import resource
import select
import signal
import socket
import sqlite3
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import pytest
from support.server import make_certificate, wait_until

from .calls import Call, Person, api, via
from .watching import metric

BEGINNINGS = [
    b"",
    b"GET /heal",
    b"GET /healthz HTTP/1.1\r\nHost: a\r\nX-Slow: ",
    b"POST /token HTTP/1.1\r\nHost: a\r\nContent-Length: 9000\r\n\r\n",
]


@contextmanager
def slow_clients(server, count):
    """A quarter say nothing. The rest send a byte every half second: of the request line, a header, or the body."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with ExitStack() as stack:
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in range(count)]
        stopping = threading.Event()

        def send(more):
            for number, client in enumerate(clients):
                with suppress(OSError):
                    client.send(more if more and number % 4 else b"" if more else BEGINNINGS[number % 4])

        def dribble():
            while not stopping.wait(0.5):
                send(b"a")

        send(None)
        thread = threading.Thread(target=dribble)
        thread.start()
        stack.callback(thread.join)
        stack.callback(stopping.set)
        yield clients


def is_closed(client):
    poller = select.poll()
    poller.register(client, select.POLLRDHUP)
    return bool(poller.poll(0))


@pytest.mark.parametrize("open_files", ["1024:8192", "512:512"])
def test_2000_idle_or_dribbling_connections_do_not_stop_a_sign_in(node, open_files):
    server = node(limits={"request_seconds": 120})
    wrapper = server.folder / "with-few-files"
    wrapper.write_text(f'#!/bin/sh\nexec prlimit --nofile={open_files} "{server.binary}" "$@"\n')
    wrapper.chmod(0o755)
    server.binary = str(wrapper)
    person = Person(server.start(), via(server)).enrol()
    with slow_clients(server, 2000):
        held = metric(server, "latchkey_http_connections")
        start = time.monotonic()
        person.sign_in()
        memory = metric(server, "process_resident_memory_bytes") / 2**20
        print(f"{held:.0f} held, sign-in in {time.monotonic() - start:.3f} s, {memory:.0f} MiB resident")
        assert held >= 2000 if open_files == "1024:8192" else 250 < held < 512


def test_slow_and_idle_clients_are_cut_off(node):
    server = node(limits={"request_seconds": 2, "idle_seconds": 1}).start()
    with slow_clients(server, 8) as clients, closing(http.client.HTTPConnection("127.0.0.1", server.port)) as idle:
        idle.request("GET", "/healthz")
        assert idle.getresponse().read()
        wait_until(lambda: all(map(is_closed, [*clients, idle.sock])), "the server to hang up")
    assert metric(server, "latchkey_http_connections_dropped_total") >= 9


def test_at_the_connection_limit_the_longest_waiting_make_room(node):
    server = node(limits={"connections": 20}).start()
    with slow_clients(server, 40) as clients:
        assert metric(server, "latchkey_http_connections") <= 20
        assert is_closed(clients[0]) and not is_closed(clients[-1])


def test_one_network_cannot_push_out_anothers_connections(node):
    server = node(limits={"connections": 20}).start()
    other = socket.create_connection(("127.0.0.1", server.port), source_address=("127.0.1.1", 0))
    with other, slow_clients(server, 40) as clients:
        assert metric(server, "latchkey_http_connections") <= 20
        assert is_closed(clients[0]) and not is_closed(other)


def test_tls_handshakes_have_a_rate(serve):
    server = serve({"rate_limit": {"address": {"per_second": 1, "burst": 2}}}, tls=True)
    context = ssl.create_default_context(cafile=server.certificate)

    def can_connect(address):
        with suppress(OSError), socket.create_connection(("127.0.0.1", server.port), 30, (address, 0)) as plain:
            context.wrap_socket(plain, server_hostname="localhost").close()
            return True

    assert all(can_connect("127.0.0.1") for _ in range(4))
    wait_until(lambda: not can_connect("127.0.0.1"), "a refusal")
    assert can_connect("127.0.0.2")
    wait_until(lambda: '"limit":"handshakes"' in server.log, "the line in the log")


def test_past_capacity_requests_are_shed(node):
    server = node(limits={"requests": 2}).start()
    calls = [api("/admin/api/users", {"username": f"user{n}"}, server.admin_token) for n in range(6)]
    with closing(sqlite3.connect(server.folder / "data/latchkey.sqlite")) as blocker, ThreadPoolExecutor(6) as pool:
        blocker.execute("BEGIN IMMEDIATE")
        replies = [pool.submit(call.to, server) for call in calls]
        wait_until(lambda: sum(reply.done() for reply in replies) >= 4, "the refusals")
        assert Call("/healthz", method="GET").to(server).status == 200
        blocker.rollback()
    outcomes = sorted((reply.result().status, reply.result().headers["Retry-After"]) for reply in replies)
    assert outcomes == [(201, None)] * 2 + [(503, "1")] * 4
    assert metric(server, "latchkey_http_requests_shed_total") == 4


def test_large_bodies_share_a_budget_that_sign_ins_do_not_need(node):
    server = node().start()
    person, large = Person(server, via(server)).enrol(), Call("/token", "a" * 200_000)
    with ExitStack() as stack:

        def is_refused_after(uploads):
            for _ in range(uploads):
                client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
                client.sendall(b"POST /token HTTP/1.1\r\nHost: a\r\nContent-Length: 260000\r\n\r\n" + bytes(259_000))
            return large.to(server).status == 503

        # A try can take the room of an upload that is still being read, so more follow it.
        assert any(map(is_refused_after, [160] + [4] * 20))
        person.sign_in()
    wait_until(lambda: large.to(server).status == 400, "the budget to come back")


def test_a_log_that_nobody_reads_stalls_nothing(node):
    server = node().start()
    server.stop()
    reading, writing = os.pipe()
    server.process = subprocess.Popen(
        [server.binary, "serve"], cwd=server.folder, env=server.environment, stdout=subprocess.DEVNULL, stderr=writing
    )
    with open(reading) as log, open(writing):
        next(line for line in log if '"ready"' in line)
        assert {Call("/nothing", method="GET").to(server).status for _ in range(800)} == {404}
        server.stop()


def test_sighup_reloads_the_certificate_and_a_bad_one_changes_nothing(serve):
    server = serve(tls=True)

    def served():
        return ssl.get_server_certificate(("127.0.0.1", server.port))

    context = ssl.create_default_context(cafile=server.certificate)
    with closing(http.client.HTTPSConnection("localhost", server.port, context=context)) as earlier:
        earlier.connect()
        first = served()
        make_certificate(server.folder)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "reloaded the certificate" in server.log, "the reload")
        assert first != served() == Path(server.certificate).read_text()
        earlier.request("GET", "/healthz")
        assert earlier.getresponse().status == 200

    second = served()
    Path(server.certificate).write_text(first)
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "the old one stays in use" in server.log, "the refusal")
    assert served() == second


def test_sighup_without_tls_is_harmless(server):
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "no certificate to reload" in server.log, "the note")
    assert Call("/readyz", method="GET").to(server).status == 200
