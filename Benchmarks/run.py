"""Measures Latchkey beside its cryptography, its peers and an earlier release, in one run. `make bench` starts it."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlparse

import allocations
import approval_delays
import crowds
import disk
import hung_services
import peers
from large_jobs import LargeJobs
from report import Report
from stage import JSON, Stage, milliseconds_to_ready, new_postgres_database, resident_mib
from support.server import Server

# The verifications and signatures that the server cannot do without, for each piece of work.
SIGNATURES = {"passkey": (1, 2), "uaf": (1, 2), "key-binding": (2, 1), "attested": (10, 2)}
TITLES = {
    "passkey": "Passkey sign-in",
    "uaf": "UAF sign-in",
    "key-binding": "Key binding",
    "attested": "Sign-in with DPoP and attestation",
}


class Run:
    def __init__(self, stage: Stage, few: int, many: int, soak: int) -> None:
        self.stage, self.few, self.many, self.soak = stage, few, many, soak
        self.report = Report()

    def beside_floor(self, work: str, server: Server, title: str, target: float) -> JSON:
        result = self.stage.load(work, server)
        verifications, signatures = SIGNATURES[work]
        floor = verifications * result["verify_us"] + signatures * result["sign_us"]
        self.report.load(title, result)
        self.report.at_most(
            f"{title}: CPU ÷ floor", result["cpu_us"] / floor, target, f"{result['cpu_us']:.0f} µs, {floor:.0f} µs"
        )
        return result

    def in_process(self) -> None:
        ours, theirs = self.stage.generate("in-process"), peers.py_webauthn_microseconds(self.stage)
        check, bare = ours["assertion_us"], ours["verify_us"]
        self.report.at_most("Assertion check ÷ one verification", check / bare, 1.5, f"{check:.0f} µs, {bare:.0f} µs")
        self.report.at_most("Assertion check ÷ py_webauthn", check / theirs, 1, f"{check:.0f} µs, {theirs:.0f} µs")

    def sqlite(self) -> None:
        with self.stage.server(self.few) as server:
            files = f"{resident_mib(server.process.pid, 'RssFile'):.0f} of them mapped files"
            self.report.at_most("Resident memory, idle (MiB)", resident_mib(server.process.pid), 25, files)
            peak = self.beside_floor("passkey", server, TITLES["passkey"], 4)
            self.report.at_most("Resident memory, under load (MiB)", resident_mib(server.process.pid, "VmHWM"), 80)
            half = self.stage.load("passkey", server, rate=max(1, int(peak["per_second"] / 2)))
            self.report.load("Passkey sign-in at half of that", half)
            self.report.at_most("p99 ÷ p50 at half load", half["p99_ms"] / half["p50_ms"], 5)
            for work in ["uaf", "key-binding", "attested"]:
                self.beside_floor(work, server, TITLES[work], 4)
            ours, theirs = self.stage.load("refresh", server, 8), peers.glewlwyd_refreshes(self.stage, 8)
            self.report.load("Refresh, 8 connections", ours)
            self.report.load("Glewlwyd's refresh, 8 connections", theirs)
            self.report.at_least("Refreshes a second ÷ Glewlwyd's", ours["per_second"] / theirs["per_second"], 12)

    def postgres(self) -> None:
        database = new_postgres_database()
        with self.stage.server(self.few, database) as server:
            self.beside_floor("passkey", server, "Passkey sign-in on PostgreSQL", 5)
            port = urlparse(database).port or 5432
            with peers.relay(port) as relay:
                server.settings["database"] = database.replace(f":{port}/", f":{relay.port}/")
                self.stage.load("passkey", server.restart(), 1, milliseconds=200)
                # Jobs and new connections can only add to the count, so the least is the sign-in's own.
                least = min(self.round_trips(server, relay) for _ in range(3))
                self.report.at_most("Round trips to PostgreSQL for a sign-in", round(least), 4)
                server.stop()

    def round_trips(self, server: Server, relay: peers.Relay) -> float:
        before = relay.round_trips
        count: int = self.stage.load("passkey", server, 1, milliseconds=1000, warm_up=False)["count"]
        return (relay.round_trips - before) / count

    def scale(self) -> None:
        self.at_scale("SQLite", None, None)
        self.at_scale("PostgreSQL", new_postgres_database(), new_postgres_database())

    def at_scale(self, engine: str, for_few: str | None, for_many: str | None) -> None:
        with self.stage.server(self.few, for_few) as small, self.stage.server(self.many, for_many) as server:
            self.report.load(f"Passkey sign-in on {engine}, {self.many:,} users", self.stage.load("passkey", server))
            # In turns, so that a slow minute of the machine falls on both alike.
            turn = int(self.stage.seconds * 1000 / 2)
            rates = [self.stage.load("passkey", each, milliseconds=turn)["per_second"] for each in [server, small] * 3]
            self.report.at_least(
                f"{engine}: throughput with {self.many:,} users ÷ {self.few:,}", sum(rates[::2]) / sum(rates[1::2]), 0.8
            )
            slowest = 0.0
            for query in ["prefix=user5", "after=user9", "username=user7", "prefix=nobody"]:
                start = time.perf_counter()
                server.admin("GET", f"/users?{query}").raise_for_status()
                slowest = max(slowest, time.perf_counter() - start)
            self.report.at_most(f"{engine}: slowest search or page of those users (ms)", slowest * 1000, 100)
            if not for_many:
                ready = statistics.median(milliseconds_to_ready(server) for _ in range(5))
                self.report.at_most("Start to ready on that database (ms)", ready, 100)

    def beside(self, baseline: Stage, name: str) -> None:
        """Another build's time for the same work. Both run at once, or in turns, so the machine's drift cancels."""
        for engine, works in [("SQLite", [*TITLES, "refresh"]), ("PostgreSQL", ["passkey", "refresh"])]:
            databases = [new_postgres_database() if engine == "PostgreSQL" else None for _ in range(2)]
            with (
                self.stage.server(self.few, databases[0]) as ours,
                baseline.server(self.few, databases[1]) as theirs,
                ThreadPoolExecutor(2) as pool,
            ):
                for work in works:
                    loads = [pool.submit(self.stage.load, work, server) for server in [ours, theirs]]
                    new, old = (load.result()["cpu_us"] for load in loads)
                    title = f"{TITLES.get(work, 'Refresh')} on {engine}: CPU ÷ {name}'s"
                    target = 0.6 if (work, engine) == ("passkey", "SQLite") else 1
                    self.report.at_most(title, new / old, target, f"{new:.0f} µs, {old:.0f} µs")
                if engine == "SQLite":
                    starts = [milliseconds_to_ready(server) for server in [ours, theirs] * 15]
                    new, old = statistics.median(starts[::2]), statistics.median(starts[1::2])
                    self.report.at_most(f"Start to ready ÷ {name}'s", new / old, 1, f"{new:.0f} ms, {old:.0f} ms")

    def allocations(self) -> None:
        allocations.measure(self.stage, self.few, self.report)

    def hung_services(self) -> None:
        hung_services.measure(self.stage, self.report)

    def approval_delays(self) -> None:
        approval_delays.measure(self.stage, self.report)

    def disk(self) -> None:
        disk.measure(self.stage, self.report)

    def crowds(self) -> None:
        crowds.measure(self.stage, self.few, self.report)

    def large_jobs(self) -> None:
        LargeJobs(self.stage, self.report, self.few, self.many).measure_moves()

    def large_deletions(self) -> None:
        LargeJobs(self.stage, self.report, self.few, self.many).measure_deletions()

    def memory(self) -> None:
        with self.stage.server(self.few) as server:
            count = self.stage.load("passkey", server)["count"]
            early = resident_mib(server.process.pid)
            while count < self.soak:
                count += self.stage.load("passkey", server)["count"]
            late = resident_mib(server.process.pid)
            self.report.at_most(
                f"Memory after {count:,} sign-ins ÷ early on", late / early, 1.1, f"{late:.0f} MiB, {early:.0f} MiB"
            )


def version(binary: Path) -> str:
    return subprocess.check_output([binary, "--version"], text=True).split()[-1]


def main() -> None:
    compared = ["sqlite", "postgres", "allocations", "scale", "approval_delays", "disk"]
    parts = ["in_process", *compared, "beside", "memory", "large_jobs", "large_deletions", "crowds", "hung_services"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binaries", type=Path, default=Path(".build/release"))
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--skip", choices=parts, action="append", default=[])
    parser.add_argument("--seconds", type=float, default=10, help="for each measurement")
    parser.add_argument("--connections", type=int, default=64, help="for sign-ins")
    parser.add_argument("--few", type=int, default=10_000, help="users")
    parser.add_argument("--many", type=int, default=1_000_000, help="users")
    parser.add_argument("--soak", type=int, default=1_000_000, help="sign-ins over which memory must stay flat")
    parser.add_argument("--baseline", type=Path, help="another latchkey binary, which is measured too")
    parser.add_argument("--chart", type=Path, help="write the chart to this SVG file")
    options = parser.parse_args()
    # Beside the binaries, since the system's temporary folder may be in memory, where a flush costs nothing.
    with tempfile.TemporaryDirectory(dir=options.binaries) as folder:
        stage = Stage(options.binaries.resolve(), Path(folder).resolve(), options.seconds, options.connections)
        other = stage.with_binary(options.baseline.resolve()) if options.baseline else None
        name = version(other.binary) if other else "Baseline"
        run, baseline = (Run(each, options.few, options.many, options.soak) for each in [stage, other or stage])
        for part in options.only or [each for each in parts if each not in options.skip]:
            print(f"Measuring: {part}", file=sys.stderr)
            if part != "beside":
                getattr(run, part)()
            elif other:
                run.beside(other, name)
            if other and part in compared:
                getattr(baseline, part)()
    print(run.report.markdown(baseline.report, name))
    if options.chart:
        options.chart.write_text(run.report.chart())


if __name__ == "__main__":
    main()
