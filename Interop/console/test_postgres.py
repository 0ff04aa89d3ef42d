"""The console's queries and an import, on the other engine."""

import json
import secrets

import pytest
from fido2 import cbor
from fido2.cose import ES256
from fido2.utils import websafe_encode
from operations.cluster import Cluster
from support.passkey import Passkey


@pytest.fixture
def cluster():
    made = Cluster()
    yield made
    made.remove()


def test_import_search_figures_and_export(cluster, serve):
    environment = {"LATCHKEY_SECRET": secrets.token_hex(20), "LATCHKEY_ADMIN_TOKEN": secrets.token_hex(20)}
    server = serve({"database": cluster.url(cluster.new_database())}, environment=environment)
    passkey = Passkey(server)
    passkey.user_handle = "AQ"
    key = websafe_encode(cbor.encode(ES256.from_cryptography_key(passkey.key.public_key())))
    rows = "username,email,credential_id,public_key,user_handle\nada,A@example.com,,,\n"
    rows += f"ada,,{websafe_encode(passkey.id)},{key},AQ\n"
    for content, flags, status in [
        (rows + "Admin,,,,\n", [], 1),
        (rows, ["--dry-run"], 0),
        (rows + "bob,,,,\n", [], 0),
    ]:
        (server.folder / "users.csv").write_text(content)
        done = server.command("user", "import", "users.csv", *flags)
        assert done.returncode == status, done.stderr
    passkey.sign_in()

    def names(query):
        return [user["username"] for user in server.admin("GET", "/users?" + query).json()["users"]]

    assert (names("search=a@example.com"), names("admin=1"), names("after=ada")) == (
        ["ada"],
        ["admin"],
        ["admin", "bob"],
    )
    figures = server.admin("GET", "/statistics").json()
    assert (figures["users"], sum(day["succeeded"] for day in figures["days"]), figures["devices"]) == (3, 1, [])
    assert len(json.loads(server.command("user", "export", "ada").stdout)["credentials"]) == 1
