"""The items that the commands keep in LATCHKEY_HOME beside the SDK's. Tests/Fixtures has those of the SDK."""

import json

import pytest

# As each format was written. A later one is added to the list.
FORMATS = [
    {
        "login.item": '{"version":1,"issuer":"ISSUER","client_id":"latchkey-sample"}',
        "app.item": '{"version":1,"issuer":"ISSUER","client":"latchkey-sample"}',
    },
]


@pytest.fixture
def home(server):
    link = server.invite("ada")["link"]
    for arguments in (["enrol", link, "--client", "latchkey-sample"], ["signin"]):
        done = server.command("app", *arguments, "--yes", LATCHKEY_PIN="739154")
        assert done.returncode == 0, done.stderr
    return server.folder / "home"


def test_every_format_opens_and_the_newest_is_the_one_written(server, home):
    written = {name: (home / name).read_text().replace(server.issuer, "ISSUER") for name in FORMATS[-1]}
    assert written == FORMATS[-1]
    for items in FORMATS:
        for name, text in items.items():
            (home / name).write_text(text.replace("ISSUER", server.issuer))
        assert "ada" in server.command("whoami").stdout
        assert json.loads(server.command("app", "pending", "--json").stdout)["operations"] == []


@pytest.mark.parametrize(("name", "command"), [("login.item", ["whoami"]), ("app.item", ["app", "pending"])])
def test_a_newer_format_is_refused_and_left_alone(server, home, name, command):
    (home / name).write_text('{"version":999}')
    assert "newer version" in server.command(*command).stderr
    assert (home / name).read_text() == '{"version":999}'
