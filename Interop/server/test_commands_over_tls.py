"""The commands, against a server with a private certificate."""

import subprocess
from pathlib import Path


def test_openssl_outlives_the_thread_that_closes_connections(serve, tmp_path):
    source, probe = Path(__file__).with_name("openssl_alive.c"), str(tmp_path / "probe.so")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", probe, source, "-lcrypto"], check=True)
    # Reading this client's secret uses OpenSSL before there is a transport.
    server = serve({"clients": [{"client_id": "api", "type": "confidential", "client_secret": "x" * 32}]}, tls=True)
    done = server.command("user", "list", "--ca-file", server.certificate, LD_PRELOAD=probe)
    assert (done.returncode, done.stderr) == (0, "OpenSSL is alive\n")


def test_a_missing_or_unusable_root_is_named(serve):
    server = serve(tls=True)
    assert "--ca-file" in server.command("user", "list").stderr
    for name in ["missing.pem", "latchkey.json"]:
        assert f"cannot read PEM certificates from {name}" in server.command("user", "list", "--ca-file", name).stderr
