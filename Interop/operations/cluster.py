"""A private PostgreSQL on loopback, which a test may stop, copy and promote."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

from support.server import free_port, make_certificate, wait_until

# PostgreSQL refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None


def programs() -> Path:
    return Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())


class Cluster:
    def __init__(self, primary: "Cluster | None" = None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="latchkey-postgres-"))
        self.port = free_port()
        self.password: str = primary.password if primary else secrets.token_hex(16)
        (self.folder / "password").write_text(self.password)
        self.certificate, self.key = make_certificate(self.folder)
        os.chmod(self.key, 0o600)
        if OWNER:
            for path in [self.folder, *self.folder.iterdir()]:
                shutil.chown(path, OWNER)
        if primary:
            self.run("pg_basebackup", "-d", primary.url("postgres"), "-D", "data", "-R", "-c", "fast", "--no-sync")
        else:
            access = ["-U", "latchkey", "--pwfile", "password", "-A", "scram-sha-256"]
            self.run("initdb", "-D", "data", *access, "-E", "UTF8", "--locale", "C", "--no-sync")
        self.start()

    def run(self, program: str, *arguments: str) -> str:
        command = [str(programs() / program), *arguments]
        done = subprocess.run(command, cwd=self.folder, user=OWNER, env={}, capture_output=True, text=True, timeout=90)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self) -> None:
        tls = f"-c ssl=on -c ssl_cert_file={self.certificate} -c ssl_key_file={self.key}"
        self.run("pg_ctl", "start", "-D", "data", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k '' {tls}")

    def stop(self, mode: str = "immediate") -> None:
        """`immediate` is a crash: nothing is flushed, and the next start recovers from the log."""
        if (self.folder / "data/postmaster.pid").exists():
            self.run("pg_ctl", "stop", "-D", "data", "-m", mode)

    def promote(self) -> None:
        self.run("pg_ctl", "promote", "-D", "data", "-w")

    def remove(self) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database: str, *others: "Cluster") -> str:
        hosts = ",".join(f"127.0.0.1:{each.port}" for each in (self, *others))
        return f"postgresql://latchkey:{self.password}@{hosts}/{database}"

    def sql(self, statement: str, database: str = "postgres") -> str:
        return self.run("psql", "-XAt", "-d", self.url(database), "-c", statement)

    def new_database(self) -> str:
        name = "latchkey_" + secrets.token_hex(4)
        self.sql(f"CREATE DATABASE {name}")
        return name

    def wait_for_standby_at_each_commit(self) -> None:
        self.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
        self.sql("SELECT pg_reload_conf()")
        wait_until(lambda: self.sql("SELECT sync_state FROM pg_stat_replication") == "sync", "a synchronous standby")
