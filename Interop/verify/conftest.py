import json
import subprocess

import pytest


@pytest.fixture
def verify(binary, tmp_path):
    """Runs `latchkey verify KIND` on a message. Flags are keywords; one that is None is left out."""

    def run(kind, message, *switches, **flags):
        path = tmp_path / "message"
        path.write_bytes(message if isinstance(message, bytes) else message.encode())
        options = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items() if value is not None]
        command = [binary, "verify", kind, str(path), *options, *switches]
        return subprocess.run(command, capture_output=True, text=True, timeout=30)

    return run


@pytest.fixture
def verdict(verify):
    """The JSON that a run prints, after checking that its exit status agrees."""

    def run(kind, message, *switches, **flags):
        done = verify(kind, message, "--json", *switches, **flags)
        assert done.stdout, done.stderr
        result = json.loads(done.stdout)
        assert done.returncode == (0 if result["ok"] else 1), done.stderr
        assert result["ok"] == (result["reason"] is None)
        return result

    return run


@pytest.fixture
def saved(tmp_path):
    """Writes a file for a flag, and returns its path."""

    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write
