"""What a newcomer types first."""

import re
import subprocess

import pytest


@pytest.mark.parametrize(
    ("typed", "status", "expected"),
    [
        ("--version", 0, r"\Alatchkey \d+\.\d+\.\d+\n\Z"),
        ("help", 0, r"Usage: latchkey COMMAND \| --help \| --version"),
        ("help user add", 0, "Usage: latchkey user add USERNAME"),
        ("help users", 2, "there is no command users"),
        ("user --version", 2, "options go after the command"),
        ("--config my.json check", 2, "options go after the command"),
        ("check -config my.json", 2, "an option starts with two hyphens"),
    ],
)
def test_the_reply(binary, typed, status, expected):
    done = subprocess.run([binary, *typed.split()], capture_output=True, text=True)
    assert done.returncode == status and re.search(expected, done.stderr if status else done.stdout)
