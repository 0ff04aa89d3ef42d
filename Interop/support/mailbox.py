"""A mail server on loopback, which is aiosmtpd, and its mails as Python's email package reads them.

with Mailbox() as mailbox:
    server = serve({"mail": mailbox.settings})
    ...
    browser.enrol(mailbox.next("ada@example.com").link)
"""

import email
import email.policy
import re
import ssl

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from support.server import free_port, wait_until

SENDER = "id@example.com"


class Mail:
    def __init__(self, envelope, session):
        self.raw = envelope.original_content
        self.sender = envelope.mail_from
        [self.to] = envelope.rcpt_tos
        self.session = session
        self.is_utf8 = envelope.smtp_utf8
        self.message = email.message_from_bytes(self.raw, policy=email.policy.SMTP)
        self.subject = str(self.message["Subject"])
        self.text = self.message.get_body(["plain"]).get_content()
        self.html = self.message.get_body(["html"]).get_content()

    @property
    def link(self):
        [link] = re.findall(r"^https?://\S+", self.text, re.M)
        return link

    @property
    def token(self):
        return self.link.partition("#")[2]

    @property
    def defects(self):
        """Whatever breaks RFC 5322 or MIME."""
        # Python's parser knows only ASCII addresses.
        raw = self.raw.replace(self.to.encode(), b"a@example.com") if self.is_utf8 else self.raw
        parts = list(email.message_from_bytes(raw, policy=email.policy.SMTP).walk())
        found = [defect for part in parts for defect in part.defects]
        found += [defect for part in parts for value in part.values() for defect in value.defects]
        lines = raw.split(b"\r\n")
        return found + [line for line in lines if len(line) > 998 or not re.fullmatch(rb"[ -~]*", line)]


class Mailbox:
    """`tls` is None, "starttls" or "implicit", with `certificate` from `make_certificate`.

    `account` is the username and password that it demands. `refusals` gives the reply to RCPT for an address, and
    `data_reply`, if set, is the reply to every message. Latchkey takes any host but 127.0.0.1 for another machine.
    """

    def __init__(self, tls=None, certificate=None, account=None, host="127.0.0.1"):
        self.tls, self.certificate, self.account, self.host = tls, certificate, account, host
        self.port = free_port()
        self.mails = []
        self.refusals = {}
        self.data_reply = None
        self.recipients_tried = []
        self.passwords_tried = []
        self.takes_utf8 = True
        self._taken = set()
        self._controller = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        assert [defect for mail in self.mails for defect in mail.defects] == []

    @property
    def settings(self):
        """The value of the setting `mail`."""
        return {"url": f"{'smtps' if self.tls == 'implicit' else 'smtp'}://{self.host}:{self.port}", "from": SENDER}

    def start(self):
        """Also after `stop`, on the same port."""
        options = {"enable_SMTPUTF8": self.takes_utf8}
        if self.tls:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            context.load_cert_chain(*self.certificate)
            starttls = {"tls_context": context, "require_starttls": True}
            options |= {"ssl_context": context} if self.tls == "implicit" else starttls
        if self.account:
            options |= {"authenticator": self._authenticate, "auth_require_tls": self.tls == "starttls"}
        self._controller = Controller(self, hostname=self.host, port=self.port, server_hostname="mailbox", **options)
        self._controller.start()
        return self

    def stop(self):
        if self._controller:
            self._controller.stop()
        self._controller = None

    def to(self, address):
        return [mail for mail in self.mails if mail.to == address]

    def next(self, to=None, subject=""):
        """Waits for a mail that this has not returned yet: to that address, and with those words in its subject."""

        def found():
            fresh = (mail for mail in self.mails if mail not in self._taken)
            return next((mail for mail in fresh if to in (None, mail.to) and subject in mail.subject), None)

        mail = wait_until(found, f"a mail to {to or 'anyone'}")
        self._taken.add(mail)
        return mail

    def _authenticate(self, server, session, envelope, mechanism, given):
        self.passwords_tried.append(given.password.decode())
        return AuthResult(success=(given.login.decode(), given.password.decode()) == self.account, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.recipients_tried.append(address)
        if self.account and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.data_reply:
            return self.data_reply
        self.mails.append(Mail(envelope, session))
        return "250 OK"
