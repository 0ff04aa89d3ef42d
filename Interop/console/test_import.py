"""`user import`, on files as people save them, and the CSV that the commands write."""

import base64
import csv
import io
import json
import os
import subprocess
import threading
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from fido2 import cbor
from fido2.cose import ES256
from fido2.utils import websafe_encode
from support.manual import ROOT, blocks
from support.passkey import Passkey

SAMPLES = Path(__file__).parent / "samples"
CLEAN = (
    'username,display_name,email,external_id,disabled\nrené,"O""Neil, R.",r@example.com,007,false\nzoë,€uro,,,true\n'
)
PEOPLE = [("rené", 'O"Neil, R.', "r@example.com", "007", False), ("zoë", "€uro", None, None, True)]
LINES = (
    '{"username": "rené", "display_name": "O\\"Neil, R.", "email": "r@example.com", "external_id": "007"}\n'
    '{"username": "zoë", "display_name": "€uro", "disabled": true}\n'
)


def delimited(delimiter, quoting=csv.QUOTE_MINIMAL):
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter, quoting=quoting).writerows(csv.reader(io.StringIO(CLEAN)))
    return output.getvalue()


SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": delimited("\t").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "semicolons": delimited(";").encode(),
    "carriage returns": CLEAN.replace("\n", "\r").encode(),
    "all quoted": delimited(",", csv.QUOTE_ALL).encode(),
    "headers": CLEAN.replace(CLEAN.split("\n")[0], " User Name ,DISPLAY NAME,E-Mail,ExternalId,Locked").encode(),
    "blank rows": ("\n,,,,\n" + CLEAN.replace("\n", "\n\n , ,,,\n")).encode(),
    "title": ('Export of "users, 2026\nUser\n\nsep=;\n' + delimited(";")).encode(),
    "spreadsheet values": CLEAN.replace("007,false", '="007", NO ').replace(",,,true", ",NULL,,TRUE").encode(),
    "JSON Lines": LINES.encode(),
    "JSON Lines in UTF-16": ("\r\n" + LINES.replace("\n", "\r\n\r\n").replace("display_name", "DisplayName")).encode(
        "utf-16"
    ),
}


def run_import(server, content, *flags):
    (server.folder / "users.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return server.command("user", "import", "users.txt", *flags)


def users(server):
    found = json.loads(server.command("user", "list", "--json").stdout)["users"]
    return [user for user in found if user["origin"] == "import"]


def people(server):
    return [
        tuple(map(user.get, ["username", "display_name", "email", "external_id", "disabled"])) for user in users(server)
    ]


def test_files_as_people_save_them_give_the_same_users(server):
    for name, content in SAVED.items():
        done = run_import(server, content)
        assert (done.stdout, done.stderr) == ("Imported 2 users and 0 credentials.\n", ""), name
        assert people(server) == PEOPLE, name
        for user in users(server):
            server.admin("DELETE", f"/users/{user['id']}")


def test_another_encoding_is_refused_until_it_is_named(server):
    for encoding, name in {"windows-1251": "петрова", "windows-1252": "zoë", "UTF-16BE": "ada"}.items():
        content = f"username\r\n{name}\r\n".encode(encoding)
        refused = run_import(server, content)
        assert refused.returncode == 1 and "--encoding" in refused.stderr, encoding
        assert users(server) == []
        assert run_import(server, content, "--encoding", encoding).returncode == 0, encoding
        [user] = users(server)
        assert user["username"] == name
        server.admin("DELETE", f"/users/{user['id']}")


def test_a_wrong_encoding_imports_nobody(server):
    content = b"username\nada\nb\x98\n"
    unknown = run_import(server, content, "--encoding", "klingon")
    assert unknown.returncode == 2 and "iconv -l" in unknown.stderr
    invalid = run_import(server, content, "--encoding", "windows-1251")
    assert invalid.returncode == 1 and "line 3 has bytes that are not valid in windows-1251" in invalid.stderr
    assert users(server) == []


def test_a_pipe_is_read(server):
    pipe = server.folder / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode("utf-8-sig")], daemon=True).start()
    assert server.command("user", "import", "pipe").returncode == 0
    assert people(server) == PEOPLE


def test_a_column_that_is_not_understood_stops_the_import(server):
    content = "Kennung=ID,password,admin,Aktiv\nada,secret,true,no\n"
    flags = ["--column", "Kennung=ID=username", "--ignore", "password", "--ignore", "admin"]
    stopped = run_import(server, content, *flags)
    assert stopped.returncode == 1 and 'the column "Aktiv" is not understood' in stopped.stderr
    flags += ["--column", "aktiv=enabled"]
    done = run_import(server, content, *flags, "--dry-run")
    assert done.stdout == "The file is sound: 1 user and 0 credentials would be imported.\n"
    assert done.stderr == "Ignored: admin, password\n"
    assert users(server) == []
    assert run_import(server, content, *flags).returncode == 0
    assert [(user["admin"], user["disabled"]) for user in users(server)] == [(False, True)]
    for wrong in ["Aktiv", "admin=role"]:
        assert run_import(server, content, "--column", wrong).returncode == 2


def test_each_vendors_export_is_imported_and_then_changes_nothing(server):
    samples = sorted(SAMPLES.iterdir())
    assert len(samples) >= 10
    for sample in samples:
        done = server.command("user", "import", sample)
        assert done.stdout == "Imported 3 users and 0 credentials.\n", done.stderr
        found = {user["display_name"]: (user["disabled"], user["admin"]) for user in users(server)}
        assert found == {"Nora Beispiel": (False, False), "Zoë O'Muster": (False, False), "Lev Exempel": (True, False)}
        assert json.loads(server.command("user", "import", sample, "--update", "--json").stdout)["unchanged"] == 3
        for user in users(server):
            server.admin("DELETE", f"/users/{user['id']}")


def test_an_update_shows_its_changes_first_and_shuts_a_leaver_out(server):
    passkey = Passkey(server)
    passkey.user_handle = websafe_encode(b"1")
    key = websafe_encode(cbor.encode(ES256.from_cryptography_key(passkey.key.public_key())))
    header = "username,external_id,credential_id,public_key,user_handle_text\n"
    run_import(server, f"{header}ada,1,{websafe_encode(passkey.id)},{key},1\nbob,2,,,\n")
    assert passkey.sign_in()["access_token"]
    grants = f"/users/{users(server)[0]['id']}/grants"
    assert server.admin("GET", grants).json()["grants"]

    content = "username,external_id,enabled\nada,1,no\nrobert,2,yes\ncy,3,yes\n"
    assert run_import(server, content).returncode == 1
    assert run_import(server, content, "--update", "--dry-run").stdout.splitlines() == [
        "The file is sound: 1 user and 0 credentials would be imported.",
        "Would update 2 users (1 disabled, 0 enabled); 0 unchanged.",
        "LINE  USERNAME  CHANGES",
        "2     ada       disabled",
        "3     robert    username",
    ]
    assert server.admin("GET", grants).json()["grants"]
    assert "Updated 2 users (1 disabled, 0 enabled)" in run_import(server, content, "--update").stdout
    assert [(user["username"], user["disabled"]) for user in users(server)] == [
        ("ada", True),
        ("cy", False),
        ("robert", False),
    ]
    assert server.admin("GET", grants).json()["grants"] == []


@pytest.mark.parametrize("form", ["--csv", "--json"])
def test_our_own_list_changes_nothing(server, form):
    details = {"email": "a@example.com", "email_verified": True, "attributes": {"a": {"b": 1}}, "role": "auditor"}
    server.admin("POST", "/users", {"username": "ada", "groups": ["Sales, EMEA"]} | details).raise_for_status()
    server.admin("POST", "/users", {"username": "bob", "groups": ["a;b", "c"]}).raise_for_status()
    done = run_import(server, server.command("user", "list", form).stdout, "--update")
    assert "Updated 0 users (0 disabled, 0 enabled); 3 unchanged." in done.stdout, done.stderr


def test_faults_are_reported_by_line_and_nothing_changes(server):
    lines = {
        "Title": None,
        "username,email,external_id,disabled,notes": None,
        'ada,,,,"two\nlines"': None,
        "Admin,,,": "has a user with this username",
        "ada,,,": "also on line 3",
        "b,b.example.com,,": "e-mail address",
        "c,,1.23457E+11,": "rounded by a spreadsheet",
        "d,,,maybe": "true or false",
        "e,,,,one,two": "put quotes around",
        ",f@example.com,,": "username is missing",
        '"g"h,,,': "closing quote",
        "Total: 9": "not a user",
        '"i,,,': "never closed",
        "j,,,": None,
    }
    done = run_import(server, "\n".join(lines), "--ignore", "notes", "--json")
    faults = json.loads(done.stdout)["faults"]
    assert [fault["line"] for fault in faults] == list(range(5, 15))
    for fault, expected in zip(faults, filter(None, lines.values()), strict=True):
        assert expected in fault["reason"]
    assert (done.returncode, users(server)) == (1, [])
    assert "line 8: external_id" in server.command("user", "import", "users.txt", "--ignore", "notes").stderr


def test_an_ambiguous_file_names_the_cause(server):
    credential = "username,credential_id,public_key,user_handle,sign_count\nada,"
    causes = {
        "": "empty",
        "username\n": "no users",
        "ada,ada@example.com\n": "no header row",
        "username,login\na,b\n": '"username" and "login" both mean username',
        "username,disabled,active\nada,no,no\n": "says both",
        "username,status\nada,pending\n": "active or disabled",
        '[\n{"username": "ada"},': "cut off",
        '{"username": "ada"}\n{"username": "b", "Username": "c"}': "line 2: username is given twice",
        '{"username": "ada", "external_id": 12345678901234567890}': "whole number",
        '# users\n{"username": "ada"}': "line 1: each line must be one whole JSON object",
        "username,external_id\nada,1\nTotal,1001\n": "looks like a total",
        "PK\3\4": "save it as CSV",
        credential + "00112233445566778899,AQ,AQ,0": "looks like hexadecimal",
        credential + "AQ,AQ,123456,0": "user_handle_text or user_handle_base64",
        credential + "AQ,AQ,,0": "user_handle is missing",
        credential + "AQ,AQ,AQ,1.000": "digits only",
    }
    for content, cause in causes.items():
        done = run_import(server, content)
        assert done.returncode == 1 and cause in done.stderr, content
    assert users(server) == []


@pytest.mark.parametrize("form", ["CSV", "JSON Lines"])
def test_imported_passkeys_sign_in_with_their_old_user_handle(server, form):
    first, second = Passkey(server), Passkey(server)
    first.user_handle = second.user_handle = websafe_encode(b"1001")
    keys = [
        cbor.encode(ES256.from_cryptography_key(first.key.public_key())),
        second.key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo),
    ]
    pairs = [
        (websafe_encode(passkey.id), websafe_encode(key)) for passkey, key in zip([first, second], keys, strict=True)
    ]
    if form == "CSV":
        content = "username,credential_id,public_key,user_handle_text\n" + "".join(
            f"ada,{a},{b},1001\n" for a, b in pairs
        )
    else:
        credentials = [{"id": a, "publicKey": b} for a, b in pairs]
        content = json.dumps({"username": "ada", "user_handle": first.user_handle, "credentials": credentials})
    assert run_import(server, content).stdout == "Imported 1 user and 2 credentials.\n"
    assert first.sign_in()["access_token"] and second.sign_in()["access_token"]

    second.user_handle = websafe_encode(users(server)[0]["id"].encode())
    with pytest.raises(KeyError, match="authorization_code"):
        second.sign_in()


def test_the_manuals_recipe_keeps_keycloaks_passkeys(server):
    realm = json.loads((SAMPLES / "keycloak-realm.json").read_text())
    passkey = Passkey(server)
    passkey.user_handle = websafe_encode(realm["users"][0]["id"].encode())
    key = websafe_encode(cbor.encode(ES256.from_cryptography_key(passkey.key.public_key())))
    data = {"credentialId": base64.b64encode(passkey.id).decode(), "credentialPublicKey": key, "counter": 0}
    realm["users"][0]["credentials"].append({"type": "webauthn-passwordless", "credentialData": json.dumps(data)})
    assert "3 users and 0 credentials" in run_import(server, json.dumps(realm), "--dry-run").stdout

    (server.folder / "realm.json").write_text(json.dumps(realm))
    [recipe] = [block for block in blocks(ROOT / "docs/reference/user-files.md", "sh") if block.startswith("jq")]
    subprocess.run(["sh", "-ec", recipe], cwd=server.folder, check=True)
    assert server.command("user", "import", "users.json").stdout == "Imported 3 users and 1 credential.\n"
    assert passkey.sign_in()["access_token"]


def test_a_file_of_many_batches_is_all_or_nothing(server):
    rows = "username,email\n" + "".join(f"user{number},user{number}@example.com\n" for number in range(8000))
    assert "line 8002: the username is also on line 2" in run_import(server, rows + "user0,\n").stderr
    assert users(server) == []
    assert run_import(server, rows).returncode == 0
    assert len(users(server)) == 8000
    changed = "username,groups\n" + "".join(f"user{number},staff\n" for number in range(600))
    assert "Updated 600 users" in run_import(server, changed, "--update").stdout
    assert server.admin("GET", "/groups").json()["groups"] == [{"name": "staff", "members": 600}]


def test_exported_text_is_no_formula_and_comes_back_the_same(server):
    names = ["=1+1", "+49 30", "-2", "@SUM(A1)", "a;=1+1", 'a;"=1', "'=1", "＝1", "O'Neil", "'t Hooft"]
    run_import(server, "\n".join(json.dumps({"username": name, "display_name": name}) for name in names))
    before = people(server)
    assert sorted(person[0] for person in before) == sorted(names)
    for user in users(server):
        server.admin("POST", f"/users/{user['id']}/invitations")
    listed = server.command("user", "list", "--csv").stdout
    for text in (listed, server.command("audit", "--csv").stdout):
        for delimiter in ",;":
            cells = [cell for line in text.splitlines() for cell in next(csv.reader([line], delimiter=delimiter))]
            assert len(cells) > len(names)
            assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@＝"))]

    for user in json.loads(server.command("user", "list", "--json").stdout)["users"]:
        server.admin("DELETE", f"/users/{user['id']}")
    assert run_import(server, listed).returncode == 0
    assert [person for person in people(server) if person[0] != "admin"] == before
