"""What the console can do, from a terminal."""

import contextlib
import json
import sqlite3

from support.passkey import Passkey


def result(server, *arguments):
    done = server.command(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_roles(server):
    def admins():
        return [user["username"] for user in result(server, "user", "list", "--admins")["users"]]

    result(server, "user", "add", "ada")
    result(server, "user", "add", "grace", "--admin")
    assert admins() == ["admin", "grace"]
    result(server, "user", "promote", "ada")
    result(server, "user", "demote", "admin")
    assert admins() == ["ada", "grace"]
    server.restart()
    assert admins() == ["ada", "grace"]


def test_revoking(server):
    Passkey(server).register(server.invite("ada")["token"]).sign_in()
    for kind in ("grant", "credential"):
        [held] = result(server, "user", "show", "ada")[kind + "s"]
        result(server, "user", "revoke", "ada", f"--{kind}={held['id']}")
        assert result(server, "user", "show", "ada")[kind + "s"] == []
    token = result(server, "user", "invite", "ada")["token"]
    result(server, "user", "revoke", "ada", "--invitations")
    options = server.http.post(
        f"{server.issuer}/webauthn/register/options", json={}, headers={"Authorization": f"Bearer {token}"}
    )
    assert options.status_code == 401
    assert server.command("user", "revoke", "ada").returncode == 2


def test_export_has_the_whole_history(server):
    ada = server.invite("ada")
    with contextlib.closing(sqlite3.connect(server.folder / "data/latchkey.sqlite")) as database, database:
        rows = [(ada["id"],)] * 2100
        database.executemany("INSERT INTO audit (occurred_at, event, user_id, details) VALUES (1, 'x', ?, '{}')", rows)
    data = result(server, "user", "export", "ada")
    assert data["user"]["username"] == "ada"
    assert len({record["id"] for record in data["history"]}) == len(data["history"]) == 2102


def test_clients_and_figures(server):
    Passkey(server).register(server.invite("ada")["token"]).sign_in()
    assert "http://127.0.0.1/callback" in server.command("clients").stdout
    assert sum(day["succeeded"] for day in result(server, "stats", "--days", "2")["days"]) == 1
    assert "SIGN-INS" in server.command("stats").stdout
