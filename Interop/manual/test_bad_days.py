"""Runs the shell blocks of the recipes for bad days as they are printed, and looks at what they have done.

The test's own server stands in for systemd, and its folders for those of the package.
"""

import json
import re
import shutil
import subprocess
import textwrap

import pytest
from support.manual import ROOT
from support.passkey import Passkey
from support.theft import Phone, Theft


def recipe(page, heading=None):
    """The shell blocks of a page, or of one section of it, also those that are indented in a list."""
    text = (ROOT / f"docs/bad-days/{page}.md").read_text()
    if heading:
        text = text.split(f"\n## {heading}\n")[1]
    found = re.findall(r"^ *```sh\n(.*?)^ *```", text.partition("\n## ")[0], re.S | re.M)
    assert found
    return [textwrap.dedent(block) for block in found]


def follow(server, steps, **variables):
    """Returns all that the steps have printed."""
    services = {f"sudo systemctl {verb} latchkey\n": getattr(server, verb) for verb in ["start", "stop", "restart"]}
    printed = ""
    for step in steps:
        if step in services:
            services[step]()
            continue
        script = 'latchkey() { "$BINARY" "$@"; }\n' + step.replace("/var/lib/latchkey", "data").replace("/mnt/", "mnt/")
        done = subprocess.run(
            ["bash", "-euc", script],
            cwd=server.folder,
            env=server.environment | {"BINARY": server.binary} | variables,
            input="",
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == 0, step + done.stderr
        printed += done.stdout + done.stderr
    return printed


def accepts_invitation(server, printed):
    token, code = re.search(r"http\S+#(\S+)", printed)[1], re.search(r"Deliver it separately: (\S+)", printed)[1]
    return Passkey(server).register(f"{token}~{code}").signs_in()


def is_signed_in(server, tokens):
    form = {"grant_type": "refresh_token", "client_id": "latchkey-cli", "refresh_token": tokens["refresh_token"]}
    return server.http.post(server.metadata["token_endpoint"], form).ok


def opens_admin_api(server, token):
    return server.http.get(f"{server.issuer}/admin/api/users", headers={"Authorization": f"Bearer {token}"}).ok


def enrolled(server, username):
    return Passkey(server).register(server.invite(username)["token"])


@pytest.fixture
def ada(server):
    return server.invite("ada")


def test_a_lost_phone(server, ada):
    passkey = Passkey(server).register(ada["token"])
    [credential] = server.admin("GET", f"/users/{ada['id']}/credentials").json()["credentials"]
    phone = Phone(server, "Lost", server.admin("POST", f"/users/{ada['id']}/invitations").json()["link"])
    theft = Theft(phone)
    show, revoke_phone, *rest = recipe("lost-phone")
    shown = follow(server, [show])
    assert phone.id in shown and credential["id"] in shown

    assert "latchkey user resume" in follow(server, [revoke_phone], DEVICE=phone.id)
    assert not phone.signs_in() and theft.what_works() == set() and passkey.signs_in()
    printed = follow(server, rest, CREDENTIAL=credential["id"])
    assert not passkey.signs_in() and accepts_invitation(server, printed) and "device.revoked" in printed


def test_a_stolen_account(server, ada):
    server.admin("PATCH", f"/users/{ada['id']}", {"role": "auditor"}).raise_for_status()
    phone = Phone(server, "Stolen", ada["link"])
    theft = Theft(phone)
    disable, *rest = recipe("stolen-account")
    follow(server, [disable])
    assert not phone.signs_in() and theft.what_works() == set()

    printed = follow(server, rest)
    assert not phone.signs_in() and theft.what_works() == set() and accepts_invitation(server, printed)
    assert "Second phone" in (server.folder / "data/ada.json").read_text()
    shown = json.loads(server.command("user", "show", "ada", "--json").stdout)
    assert (shown["id"], shown["role"], len(shown["credentials"])) == (ada["id"], "auditor", 1)


def test_the_servers_secret(server):
    passkey = enrolled(server, "ada")
    tokens, secret = passkey.sign_in(), server.folder / "data/secret"
    leaked = secret.read_text()
    printed = follow(server, recipe("leaked-secret", "The server's secret"), SINCE="2020-01-01")
    assert secret.read_text() != leaked and "credential.added" in printed
    assert not is_signed_in(server, tokens) and passkey.signs_in()
    assert (server.folder / "data/new-secret.backup").exists()


def test_the_admin_token(server, ada):
    leaked = server.admin_token
    assert ada["id"] in follow(server, recipe("leaked-secret", "The admin token"), SINCE="2020-01-01")
    assert not opens_admin_api(server, leaked) and opens_admin_api(server, server.admin_token)


def test_an_api_token(server, ada):
    leaked = server.command("api-token", "add", "onboarding", "--role", "admin").stdout.strip()
    invitation = json.loads(server.command("user", "invite", "ada", "--json", LATCHKEY_ADMIN_TOKEN=leaked).stdout)
    passkey = Passkey(server).register(invitation["token"])
    assert "invitation.created" in follow(server, recipe("leaked-secret", "An API token"))
    assert not opens_admin_api(server, leaked) and not passkey.signs_in()


def test_a_signing_key(server):
    tokens = enrolled(server, "ada").sign_in()
    follow(server, recipe("leaked-secret", "A signing key"))
    reply = server.http.get(f"{server.issuer}/userinfo", headers={"Authorization": f"Bearer {tokens['access_token']}"})
    assert reply.status_code == 401 and is_signed_in(server, tokens)


@pytest.mark.parametrize("has_old_database", [True, False], ids=["same machine", "new machine"])
def test_a_restore(server, has_old_database):
    kept, disabled = enrolled(server, "ada"), enrolled(server, "eve")
    for name in ["safe", "backups"]:
        (server.folder / "mnt" / name).mkdir(parents=True)
    shutil.copy(server.folder / "data/secret", server.folder / "mnt/safe")
    assert server.command("backup", "mnt/backups/nightly.backup").returncode == 0
    assert server.command("user", "disable", "eve").returncode == 0
    later = enrolled(server, "grace")

    stop, *rest = recipe("restore")
    follow(server, [stop])
    if not has_old_database:
        shutil.rmtree(server.folder / "data")
        (server.folder / "data").mkdir(mode=0o700)
    printed = follow(server, rest)
    assert ("stays so" if has_old_database else "are back") in printed
    assert (kept.signs_in(), disabled.signs_in(), later.signs_in()) == (True, not has_old_database, False)


def test_an_upgrade_and_the_way_back(server):
    """From this version to itself, which shows the commands and their order, and no migration."""
    passkey = enrolled(server, "ada")
    tokens = passkey.sign_in()
    follow(server, recipe("upgrade"), NEW=server.binary)
    assert is_signed_in(server, tokens)

    later = enrolled(server, "grace")
    server.stop()
    follow(server, recipe("upgrade", "Going back"))
    server.start()
    assert passkey.signs_in() and not later.signs_in()
