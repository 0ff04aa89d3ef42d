import subprocess
import sys
from pathlib import Path


def test_a_private_root_is_trusted_only_when_named(cli, tmp_path):
    command = [sys.executable, Path(__file__).with_name("echo_server.py"), "tls1.3", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        login = ["login", "--issuer", f"https://localhost:{server.stdout.readline().strip()}"]
        assert "certificate" in cli.run(*login, status=1)
        # The server is no provider, so getting as far as reading its reply shows that TLS succeeded.
        assert '"issuer" is missing' in cli.run(*login, "--ca-file", tmp_path / "root.pem", status=1)
