"""The software key as a process, and the `latchkey key` commands."""

import json
import subprocess
from pathlib import Path

import pytest
from support.server import clean_environment


class KeyCommand:
    """Runs `latchkey key ...` with no terminal, and with none of the caller's PINs."""

    def __init__(self, binary, home, device=None, prefix=(), **environment):
        self.command = [*prefix, binary, "key"]
        self.device = device
        self.environment = clean_environment(LATCHKEY_HOME=str(home), **environment)

    def run(self, *arguments, status=0, typed="", pin="", new_pin=""):
        device = ["--device", self.device] if self.device else []
        environment = self.environment | {"LATCHKEY_PIN": pin, "LATCHKEY_NEW_PIN": new_pin}
        done = subprocess.run(
            [*self.command, *arguments, *device],
            input=typed,
            env=environment,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **keywords):
        return json.loads(self.run(*arguments, "--json", **keywords).stdout)

    def ceremony(self, name, options, *arguments, origin="https://example.com", **keywords):
        """`options` is JSON text."""
        path = Path(self.environment["LATCHKEY_HOME"]).with_name("options.json")
        path.write_text(options)
        return self.run(name, str(path), "--origin", origin, *arguments, **keywords)


@pytest.fixture
def spawn():
    """Starts processes that end with the test."""
    processes = []

    def start(*command):
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return processes[-1]

    yield start
    for process in reversed(processes):
        process.kill()
        process.communicate()


@pytest.fixture
def emulate(binary, spawn):
    """Starts a software key, and returns its UDP port."""

    def start(model="ctap2.1"):
        process = spawn(binary, "key", "emulate", "--udp", "0", "--model", model, "--json")
        return int(json.loads(process.stdout.readline())["device"].removeprefix("udp:"))

    return start


@pytest.fixture
def key_command(binary, tmp_path):
    return lambda *arguments, **keywords: KeyCommand(binary, tmp_path / "home", *arguments, **keywords)


@pytest.fixture
def key(key_command, emulate):
    """The commands, aimed at a new software key."""
    return key_command(f"udp:{emulate()}")


@pytest.fixture(scope="session")
def compile_c(tmp_path_factory):
    def build(name, *flags):
        output = tmp_path_factory.mktemp("c") / Path(name).stem
        source = Path(__file__).with_name(name)
        subprocess.run(["cc", "-Wall", "-Werror", "-o", output, source, *flags], check=True)
        return str(output)

    return build


@pytest.fixture(scope="session")
def fake_hidapi(compile_c):
    return compile_c("fake_hidapi.c", "-shared", "-fPIC")
