import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import requests


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    command = [sys.executable, Path(__file__).with_name("django_provider.py"), tmp_path_factory.mktemp("django")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as provider:
        yield provider.stdout.readline().strip()
        provider.terminate()


def user_info_status(issuer, token):
    return requests.get(f"{issuer}/userinfo/", headers={"Authorization": f"Bearer {token}"}).status_code


def test_signs_in_refreshes_and_revokes(cli, issuer):
    assert cli.login(issuer) == f"Signed in to {issuer} as 1."
    assert cli.json("whoami") == {"sub": "1", "iss": issuer}
    first = cli.run("token")
    assert cli.run("token") == first
    second = cli.run("token", "--refresh")
    assert (user_info_status(issuer, first), user_info_status(issuer, second)) == (401, 200)
    assert {path.stat().st_mode & 0o777 for path in cli.home.iterdir()} == {0o600}

    refresh = {"grant_type": "refresh_token", "refresh_token": cli.saved_session()["refresh_token"]}
    assert cli.json("logout") == {"revoked": True}
    assert user_info_status(issuer, second) == 401
    assert requests.post(f"{issuer}/token/", refresh | {"client_id": "latchkey-cli"}).json()["error"] == "invalid_grant"
    assert "latchkey login" in cli.run("token", status=1)
    assert not any(second in path.read_text() for path in cli.home.iterdir())


def test_racing_processes_never_present_a_spent_token(cli, issuer):
    """This provider ends the whole grant when it sees one."""
    cli.login(issuer)
    for process in [cli.start("token", "--refresh") for _ in range(6)]:
        cli.finish(process)
    assert user_info_status(issuer, cli.run("token", "--refresh")) == 200


def test_a_grant_that_the_provider_ended_asks_for_a_new_login(cli, issuer):
    cli.login(issuer)
    form = {"client_id": "latchkey-cli", "token": cli.saved_session()["refresh_token"]}
    requests.post(f"{issuer}/revoke_token/", form).raise_for_status()
    assert "latchkey login" in cli.run("whoami", status=1)


def test_the_browser_is_started_without_a_shell(cli, issuer, tmp_path):
    browser = tmp_path / "my browser; false"
    browser.write_text(f"#!{sys.executable}\nimport sys, requests\nrequests.get(sys.argv[1])\n")
    browser.chmod(0o700)
    cli.environment |= {"BROWSER": str(browser), "LATCHKEY_ISSUER": issuer}
    assert cli.json("login")["sub"] == "1"


def test_idle_and_garbled_connections_do_not_hold_up_the_listener(cli, issuer):
    def browse(url):
        redirect = urlsplit(parse_qs(urlsplit(url).query)["redirect_uri"][0])
        strays = [socket.create_connection((redirect.hostname, redirect.port)) for _ in range(40)]
        for stray, junk in zip(strays[-3:], [b"\xff\x00\n", b"x" * 20_000, b"GET /callback?%"], strict=True):
            stray.sendall(junk)
        return requests.get(url)

    cli.login(issuer, browse=browse)


def test_a_fixed_port_can_be_used_twice_running(cli, issuer):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        redirect = f"http://127.0.0.1:{probe.getsockname()[1]}/callback"
    for _ in range(2):
        cli.login(issuer, "--redirect-uri", redirect)


def test_mistakes_are_explained(cli, issuer):
    assert "https or loopback" in cli.run("login", "--issuer", "ftp://localhost", status=2)
    assert "--ca-file" in cli.run("login", "--issuer", issuer, "--ca-file", "missing.pem", status=2)
    assert f"calls itself {issuer}," in cli.run("login", "--issuer", f"{issuer}/", status=1)
    assert "device_authorization_endpoint" in cli.run("login", "--issuer", issuer, "--device-code", status=1)
    assert cli.run("logout") == "Nobody was signed in."


def test_signing_in_as_another_client_revokes_the_first(cli, issuer):
    cli.login(issuer)
    first = cli.run("token")
    cli.login(issuer, "--client=other")
    assert (user_info_status(issuer, first), user_info_status(issuer, cli.run("token"))) == (401, 200)


def test_loopback_is_never_reached_through_a_proxy(cli, issuer):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        cli.environment |= {
            "http_proxy": f"http://127.0.0.1:{refusing.getsockname()[1]}",
            "no_proxy": "",
            "NO_PROXY": "",
        }
        cli.login(issuer)
