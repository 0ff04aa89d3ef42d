"""Runs the benchmark for a moment, to see that it works. Its figures mean nothing here."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.glewlwyd import IS_UNPACKED

ROOT = Path(__file__).parents[2]


def measure(binary, *options):
    small = ["--seconds=0.2", "--connections=2", "--few=100", "--many=200", "--soak=1"]
    command = ["Scripts/postgres.sh", sys.executable, "Benchmarks/run.py", f"--binaries={Path(binary).parent}"]
    environment = os.environ | {"PYTHONPATH": "Interop"}
    result = subprocess.run(
        [*command, *small, *options], cwd=ROOT, env=environment, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.skipif(not IS_UNPACKED, reason="run Scripts/unpack-glewlwyd.sh first")
def test_every_measurement_completes(binary, tmp_path):
    # That part waits out real time-outs for minutes. test_push.py plays the same faults once.
    table = measure(binary, "--skip=hung_services", f"--chart={tmp_path}/c.svg")
    assert table.count("| at most ") + table.count("| at least ") == 72
    # A count, unlike a time, holds on any machine.
    assert "| Round trips to PostgreSQL for a sign-in | 4 |" in table
    assert "| Audit trail that a routine refresh keeps (bytes) | 0 (" in table
    assert "grants a device: 1)" in table
    assert (tmp_path / "c.svg").read_text().count("<path") == 5


def test_a_baseline_is_measured_in_the_same_run(binary):
    table = measure(binary, f"--baseline={binary}", "--only=allocations", "--only=beside")
    [row] = [line for line in table.splitlines() if "Heap allocations" in line]
    ours, theirs = (int(cell.split()[0].replace(",", "")) for cell in row.split("|")[2:4])
    assert min(ours, theirs) > 100
    assert table.count("| at most ") == 9
