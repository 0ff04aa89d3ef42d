"""Servers with a population of users, and the load generator that is aimed at them."""

import base64
import copy
import hashlib
import json
import os
import re
import secrets
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.server import Server

JSON = dict[str, Any]

CLIENT = {"client_id": "bench", "first_party": True, "ios": {"team_id": "ABCDE12345", "bundle_id": "com.example.bench"}}
TABLES = {
    "users": "id, username, username_key, origin, disabled, created_at",
    "credentials": "id, user_id, kind, name, public_key, sign_count, synced, details, created_at",
}


def resident_mib(pid: int, field: str = "VmRSS") -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def rows(table: str, count: int, public_key: bytes | str) -> Iterator[tuple[object, ...]]:
    """The same users as the load generator's `Population`."""
    for number in range(count):
        user = hashlib.sha256(f"user {number}".encode()).hexdigest()[:32]
        if table == "users":
            yield user, f"user{number}", f"user{number}", "admin", 0, 0
        else:
            credential = base64.urlsafe_b64encode(hashlib.sha256(f"credential {number}".encode()).digest())
            yield credential.decode().rstrip("="), user, "webauthn", "Passkey", public_key, 0, 0, "{}", 0


@dataclass
class Stage:
    binaries: Path
    folder: Path
    seconds: float
    connections: int

    def __post_init__(self) -> None:
        self.binary = self.binaries / "latchkey"
        self.fixtures = self.generate("prepare")
        (self.folder / "root.pem").write_text(self.fixtures["root"])

    def with_binary(self, binary: Path) -> "Stage":
        """The same stage, whose servers are another build."""
        other = copy.copy(self)
        other.binary = binary
        return other

    def generate(self, work: str, **job: object) -> JSON:
        job = {"work": work, "folder": str(self.folder), "milliseconds": int(self.seconds * 1000)} | job
        done = subprocess.run([self.binaries / "LatchkeyBench", json.dumps(job)], stdout=subprocess.PIPE, check=True)
        result: JSON = json.loads(done.stdout)
        return result

    def load(self, work: str, server: Server, connections: int | None = None, **job: object) -> JSON:
        metadata = {name: server.metadata[name] for name in ["issuer", "token_endpoint", "jwks_uri"]}
        return self.generate(
            work,
            pid=server.process.pid,
            users=server.users,
            connections=connections or self.connections,
            client_id="bench",
            **metadata | job,
        )

    @contextmanager
    def bystanders(self, server: Server, rate: int, address: str | None = None) -> Iterator[JSON]:
        """Keeps up `rate` passkey sign-ins a second, from a loopback `address` such as 127.0.0.2.

        What it yields is filled in afterwards, with `count`, `failures`, `first_failure`, `p50_ms` and `max_ms`.
        """
        job = {"work": "bystanders", "issuer": server.issuer, "users": server.users, "rate": rate, "connections": 8}
        command = [str(self.binaries / "LatchkeyBench"), json.dumps(job | ({"address": address} if address else {}))]
        result: JSON = {"first_failure": None}
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdin and process.stdout
            assert process.stdout.readline() == b"begun\n", "the bystanders could not sign in"
            try:
                yield result
            finally:
                process.stdin.close()
                output = process.stdout.read()
            result |= json.loads(output)

    @contextmanager
    def server(
        self,
        users: int,
        database: str | None = None,
        *,
        limits_rates: bool = False,
        settings: JSON | None = None,
    ) -> Iterator[Server]:
        """With its defaults, but for the rate limit. Each member of `settings` replaces the one of its name."""
        settings = {
            "clients": [CLIENT],
            "rate_limit": {"enabled": limits_rates},
            "attestation": {"extra_apple_roots": [str(self.folder / "root.pem")]},
        } | (settings or {})
        environment = {"LATCHKEY_SECRET": secrets.token_hex(32), "LATCHKEY_ADMIN_TOKEN": secrets.token_hex(32)}
        server = Server(self.binary, self.folder / secrets.token_hex(4), settings, environment=environment)
        if database:
            server.settings["database"] = database
        server.users = users
        try:
            server.start().stop()
            if database:
                self.seed_postgres(database, users)
            else:
                self.seed_sqlite(server.folder / "data/latchkey.sqlite", users)
            os.sync()
            yield server.start()
        finally:
            server.stop()

    def seed_sqlite(self, path: Path, users: int) -> None:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA cache_size = -1000000")
            for table, columns in TABLES.items():
                places = ", ".join("?" for _ in columns.split(","))
                values = rows(table, users, bytes.fromhex(self.fixtures["public_key"]))
                database.executemany(f"INSERT INTO {table} ({columns}) VALUES ({places})", values)

    def seed_postgres(self, url: str, users: int) -> None:
        for table, columns in TABLES.items():
            lines = (
                "\t".join(map(str, row)) + "\n" for row in rows(table, users, "\\\\x" + self.fixtures["public_key"])
            )
            # The rows agree by construction, so their foreign keys need no checking.
            psql(
                url,
                "SET session_replication_role = replica",
                f"COPY {table} ({columns}) FROM STDIN",
                stdin="".join(lines),
            )
        psql(url, "VACUUM ANALYZE", "CHECKPOINT")


def psql(url: str, *statements: str, stdin: str = "") -> None:
    command = [
        "psql",
        "--quiet",
        "--no-psqlrc",
        "--set=ON_ERROR_STOP=1",
        url,
        *(f"--command={each}" for each in statements),
    ]
    subprocess.run(command, input=stdin, text=True, check=True, stdout=subprocess.DEVNULL)


def new_postgres_database() -> str:
    """In the cluster that Scripts/postgres.sh has started."""
    url, name = os.environ["LATCHKEY_TEST_POSTGRES"], "bench_" + secrets.token_hex(4)
    psql(url, f"CREATE DATABASE {name}")
    if subprocess.check_output(["psql", "-XtAc", "SHOW fsync", url], text=True).strip() != "on":
        print("This PostgreSQL does not flush its commits, so its figures mean nothing.", file=sys.stderr)
    return f"{url.rsplit('/', 1)[0]}/{name}"


def milliseconds_to_ready(server: Server) -> float:
    """From starting the process to its line that says so."""
    server.stop()
    start = time.perf_counter()
    with subprocess.Popen(
        [server.binary, "serve"], cwd=server.folder, env=server.environment, stderr=subprocess.PIPE
    ) as process:
        assert process.stderr and any(b'"ready"' in line for line in process.stderr)
        elapsed = time.perf_counter() - start
        process.terminate()
    return elapsed * 1000
