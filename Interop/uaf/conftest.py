import json
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def host(binary):
    """Sends one command to the Swift UAF client in Tests/UAFHost, and returns its reply."""
    path = Path(binary).with_name("UAFHost")
    assert path.exists(), "build UAFHost first, with make test"
    with subprocess.Popen([path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:

        def send(do, **members):
            print(json.dumps({"do": do, **members}), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield send
