"""The binary's SMTP, against aiosmtpd."""

import json

import pytest
from support.mailbox import SENDER, Mailbox
from support.server import make_certificate, wait_until

# It is on the loopback interface, but Latchkey takes it for another machine.
REMOTE = "127.0.0.2"
ACCOUNT = ("latchkey", "correct horse: bättery")


def status(server):
    return server.admin("GET", "/mail").json()


def findings(server):
    checked = server.command("check", "--json")
    assert checked.returncode == 0, checked.stderr
    return [
        (each["level"], each["text"]) for each in json.loads(checked.stdout)["findings"] if each["subject"] == "mail"
    ]


def invite(server, name):
    user = server.admin("POST", "/users", {"username": name, "email": f"{name}@example.com"}).json()
    assert server.admin("POST", f"/users/{user['id']}/invitations", {"send": "email"}).status_code == 201


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_mail_goes_over_verified_tls_with_a_password(serve, tmp_path, tls):
    certificate = make_certificate(tmp_path, address=REMOTE)
    (tmp_path / "password").write_text(ACCOUNT[1] + "\r\n")
    with Mailbox(tls, certificate, ACCOUNT, REMOTE) as mailbox:
        account = {"username": ACCOUNT[0], "password_file": str(tmp_path / "password")}
        server = serve({"mail": mailbox.settings | account}, environment={"LATCHKEY_CA_FILE": certificate[0]})
        assert findings(server) == [("ok", f"{REMOTE}:{mailbox.port} answers, over verified TLS")]
        for address in ["ada@example.com", "o'brien+bank@example.com"]:
            sent = server.command("mail", "test", address)
            assert sent.returncode == 0, sent.stderr
        first, second = mailbox.mails
        assert (first.sender, second.to) == (SENDER, "o'brien+bank@example.com")
        assert first.session is second.session, "the connection is kept"


@pytest.mark.parametrize(
    ("tls", "fault", "words"),
    [
        ("starttls", "unknown root", "certificate is not trusted"),
        ("implicit", "unknown root", "certificate is not trusted"),
        ("starttls", "another name", "certificate is not trusted"),
        (None, "no TLS", "does not offer STARTTLS"),
        ("starttls", "wrong password", "refused the username or password: 535 5.7.8"),
    ],
)
def test_a_server_that_is_not_proven_gets_no_password_and_no_mail(serve, tmp_path, tls, fault, words):
    certificate = make_certificate(tmp_path, address="127.0.0.3" if fault == "another name" else REMOTE)
    trusted = make_certificate(tmp_path, "other") if fault == "unknown root" else certificate
    password = "wrong-secret" if fault == "wrong password" else ACCOUNT[1]
    with Mailbox(tls, certificate, ACCOUNT, REMOTE) as mailbox:
        environment = {"LATCHKEY_CA_FILE": trusted[0], "LATCHKEY_MAIL_PASSWORD": password}
        server = serve({"mail": mailbox.settings | {"username": ACCOUNT[0]}}, environment=environment)
        sent = server.command("mail", "test", "ada@example.com")
        assert sent.returncode == 1 and words in sent.stderr
        assert words in status(server)["failure"]["reason"]
        assert set(mailbox.passwords_tried) == ({password} if fault == "wrong password" else set())
        assert mailbox.recipients_tried == [] and password not in server.log


def test_a_server_on_this_machine_may_have_any_certificate(serve, tmp_path):
    with Mailbox("starttls", make_certificate(tmp_path)) as mailbox:
        assert serve({"mail": mailbox.settings}).command("mail", "test", "ada@example.com").returncode == 0
        assert len(mailbox.mails) == 1


def test_an_address_outside_ascii_goes_by_smtputf8_or_is_refused_alone(server, mailbox):
    for address in ["jörg@example.com", "ада@пример.example", "ada@example.com"]:
        sent = server.command("mail", "test", address)
        assert sent.returncode == 0, sent.stderr
        mail = mailbox.next(address)
        assert mail.is_utf8 != address.isascii() and f"To: {address}\r\n".encode() in mail.raw

    mailbox.stop()
    mailbox.takes_utf8 = False
    mailbox.start()
    assert server.command("mail", "test", "ada@example.com").returncode == 0
    refused = server.command("mail", "test", "jörg@example.com")
    assert refused.returncode == 1 and "does not offer SMTPUTF8" in refused.stderr
    assert "failure" not in status(server)


def test_the_sender_must_be_ascii(server):
    checked = server.command("check", LATCHKEY_MAIL_FROM="Bank <jörg@example.com>")
    assert checked.returncode == 1 and "must be ASCII" in checked.stdout + checked.stderr


def test_an_outage_delays_mail_and_nothing_else(server, mailbox, tmp_path):
    mailbox.stop()
    invite(server, "ada")
    wait_until(lambda: "failure" in status(server), "the outage to show")
    shown = server.command("mail", "status")
    assert shown.returncode == 1 and "Failing since" in shown.stdout and f":{mailbox.port}" in shown.stderr
    assert [level for level, _ in findings(server)] == ["warning", "warning"]
    assert server.http.get(f"{server.issuer}/readyz").status_code == 200
    assert server.command("backup", str(tmp_path / "backup")).returncode == 0
    files = [tmp_path / "backup", server.folder / "log", *(server.folder / "data").glob("latchkey.sqlite*")]
    while_waiting = [path.read_bytes() for path in files]
    assert any(b'"seed"' in content for content in while_waiting)

    server.stop()
    mailbox.start()
    server.start()
    token = mailbox.next("ada@example.com").token
    assert not any(token.encode() in content for content in while_waiting)
    wait_until(lambda: status(server).keys() >= {"last_sent_at"} and "failure" not in status(server), "the all-clear")
    assert server.command("mail", "status").returncode == 0


def test_each_refusal_is_taken_for_what_it_is(server, mailbox):
    def outcome(name, rcpt=None, data=None):
        before = status(server)
        mailbox.refusals, mailbox.data_reply = {f"{name}@example.com": rcpt} if rcpt else {}, data
        invite(server, name)

        def changed():
            now = status(server)
            return any(now.get(key) != before.get(key) for key in ["failure", "last_refusal"]) and now

        after = wait_until(changed, "the answer")
        [user] = server.admin("GET", f"/users?username={name}").json()["users"]
        is_kept = server.admin("GET", f"/users/{user['id']}/invitations").json()["invitations"] != []
        return (
            "failure" in after,
            is_kept,
            (after.get("failure") or after["last_refusal"])["reason"].split(" refused ")[1],
        )

    assert outcome("gone", rcpt="550 5.1.1 gone@example.com is unknown") == (False, False, "the recipient: 550 5.1.1")
    assert outcome("spam", data="554 This link is listed: secret") == (False, False, "the message: 554")
    mailbox.data_reply = None
    invite(server, "ada")
    assert mailbox.next().to == "ada@example.com"
    assert outcome("full", rcpt="452 4.2.2 The mailbox is full") == (False, True, "the recipient: 452 4.2.2")
    assert outcome("relay", rcpt="554 5.7.1 Relaying is denied") == (False, True, "the recipient: 554 5.7.1")
    assert outcome("closed", rcpt="421 4.3.2 Closing") == (True, True, "the recipient: 421 4.3.2")
    assert "gone@" not in server.log and "listed" not in server.log
