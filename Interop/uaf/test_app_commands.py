"""latchkey app: the Swift client and the real server, in separate processes."""

import json

PIN = "739154"


def app(server, *arguments, pin=PIN, **variables):
    return server.command("app", *arguments, LATCHKEY_PIN=pin, **variables)


def credentials(server, user):
    return server.admin("GET", f"/users/{user['id']}/credentials").json()["credentials"]


def test_enrol_sign_in_change_the_pin_and_remove(serve):
    server = serve({"uaf": {"require_channel_binding": True}}, tls=True)
    ada, trust = server.invite("ada"), f"--ca-file={server.certificate}"
    assert app(server, "enrol", ada["link"]).returncode == 1
    assert "too easy" in app(server, "enrol", ada["link"], trust, pin="123456").stderr
    assert json.loads(app(server, "enrol", ada["link"], trust, "--json").stdout)["username"] == "ada"
    assert "used" in app(server, "enrol", ada["link"]).stderr
    assert app(server, "signin").returncode == 0
    assert json.loads(server.command("whoami", "--json").stdout)["sub"] == ada["id"]

    assert app(server, "change-pin", LATCHKEY_NEW_PIN="482916").returncode == 0
    assert "tries left: 4" in app(server, "signin").stderr
    assert "tries left: 3" in app(server, "signin").stderr
    assert app(server, "signin", "--dpop", pin="482916").returncode == 0
    assert app(server, "remove").returncode == 1
    assert app(server, "remove", "--yes").returncode == 0
    assert credentials(server, ada) == []
    assert "not enrolled" in app(server, "signin").stderr


def test_remove_says_whether_the_server_has_been_told(server):
    for name, is_suspended in [("ada", False), ("bob", True)]:
        user = server.invite(name)
        assert app(server, "enrol", user["link"]).returncode == 0
        if is_suspended:
            device = credentials(server, user)[0]["device_id"]
            assert server.admin("PATCH", f"/devices/{device}", {"status": "suspended"}).status_code == 204
        removed = json.loads(app(server, "remove", "--yes", "--json").stdout)
        assert (removed["server_told"], len(credentials(server, user))) == ((False, 1) if is_suspended else (True, 0))


def test_two_accounts_a_revoked_key_and_a_forgotten_pin(server):
    ada, bob = server.invite("ada"), server.invite("bob")
    assert [app(server, "enrol", user["link"]).returncode for user in (ada, bob)] == [0, 0]
    assert "another service" in app(server, "enrol", "https://other.example/go#token").stderr
    assert json.loads(app(server, "signin", "--user=BOB", "--json").stdout)["sub"] == bob["id"]

    server.admin("DELETE", f"/users/{bob['id']}/credentials/{credentials(server, bob)[0]['id']}")
    assert "revoked" in app(server, "signin", "--user=bob").stderr
    assert "no such account" in app(server, "remove", "--user=bob", "--yes").stderr
    assert json.loads(app(server, "signin", "--json").stdout)["sub"] == ada["id"]

    assert [app(server, "signin", pin="000000").returncode for _ in range(5)] == [1] * 5
    assert "suspended" in app(server, "signin").stderr
    link = server.admin("POST", f"/users/{ada['id']}/invitations").json()["link"]
    assert [app(server, *words, pin="482916").returncode for words in (["enrol", link], ["signin"])] == [0, 0]


def test_signing_in_again_and_out_leaves_no_grant(server):
    ada = server.invite("ada")
    assert app(server, "enrol", ada["link"]).returncode == 0
    for options in ([], [], ["--dpop", "--scope=openid"]):
        assert app(server, "signin", *options).returncode == 0
        assert len(server.admin("GET", f"/users/{ada['id']}/grants").json()["grants"]) == 1
    assert server.command("logout").returncode == 0
    assert server.admin("GET", f"/users/{ada['id']}/grants").json()["grants"] == []
