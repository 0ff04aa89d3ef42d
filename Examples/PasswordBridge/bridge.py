"""A password login that vouches for its users, so that they can add a passkey to Latchkey.

    pip install joserfc
    DEMO_PASSWORD=... python bridge.py --latchkey http://localhost:8470

It prints the entry to put in Latchkey's settings. `vouch` is the part to carry into your own login. The rest stands in
for that login: one user, "demo", and sessions kept in memory.
"""

import argparse
import hmac
import json
import os
import secrets
import time
from dataclasses import dataclass
from http.cookies import CookieError, SimpleCookie
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

from joserfc import jwt
from joserfc.jwk import ECKey

# A passkey outlives any session, so an old cookie must not be enough to add one.
RECENT_LOGIN_SECONDS = 300

LOGIN_PAGE = """<!DOCTYPE html><title>Log in</title><form method="post" action="/login">
<label>Password for demo <input name="password" type="password"></label> <button>Log in</button></form>"""
HOME_PAGE = """<!DOCTYPE html><title>Welcome</title><form method="post" action="/passkey">
<button>Switch to a passkey</button></form>"""


@dataclass
class Session:
    user_id: str
    username: str
    logged_in_at: float


def vouch(session: Session, key: ECKey, issuer: str, latchkey: str) -> str:
    """A JWT that lets its holder add one credential for this user, within five minutes."""
    now = int(time.time())
    claims = {
        "iss": issuer,
        "aud": latchkey,
        "sub": session.user_id,  # never changes, and is never given to anyone else
        "preferred_username": session.username,
        "iat": now,
        "exp": now + 300,
        "jti": secrets.token_urlsafe(16),
    }
    return jwt.encode({"alg": "ES256", "kid": key.thumbprint()}, claims, key)


class Login(HTTPServer):
    def __init__(self, port: int, latchkey: str, password: str) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.latchkey = latchkey
        self.password = password
        self.key = ECKey.generate_key("P-256")
        self.sessions: dict[str, Session] = {}


class Handler(BaseHTTPRequestHandler):
    server: Login
    timeout = 1

    def do_GET(self) -> None:
        if self.path == "/jwks":
            key = self.server.key
            self.reply(
                200, json.dumps({"keys": [key.as_dict(private=False, kid=key.thumbprint())]}), "application/json"
            )
        else:
            self.reply(200, HOME_PAGE if self.recent_session() else LOGIN_PAGE)

    def do_POST(self) -> None:
        if self.headers.get("Origin", self.server.issuer) != self.server.issuer:
            self.reply(403, "Another site cannot do this.")
        elif self.path == "/login":
            self.log_in()
        elif session := self.recent_session():
            token = vouch(session, self.server.key, self.server.issuer, self.server.latchkey)
            # An app would take the token itself, and hand it to the SDK as Invitation(trustedJWT:).
            self.reply(303, headers={"Location": f"{self.server.latchkey}/enrol#{token}"})
        else:
            self.reply(401, LOGIN_PAGE)

    def log_in(self) -> None:
        length = self.headers.get("Content-Length", "")
        form = parse_qs(self.rfile.read(min(int(length), 1000) if length.isdecimal() else 0).decode(errors="replace"))
        if not hmac.compare_digest(form.get("password", [""])[0].encode(), self.server.password.encode()):
            self.reply(401, LOGIN_PAGE)
            return
        cookie = secrets.token_urlsafe(32)
        self.server.sessions[cookie] = Session("customer-1", "demo", time.time())
        self.reply(303, headers={"Location": "/", "Set-Cookie": f"session={cookie}; HttpOnly; SameSite=Lax"})

    def recent_session(self) -> Session | None:
        try:
            session = self.server.sessions[SimpleCookie(self.headers.get("Cookie", ""))["session"].value]
        except (KeyError, CookieError):
            return None
        return session if time.time() - session.logged_in_at < RECENT_LOGIN_SECONDS else None

    def reply(
        self, status: int, body: str = "", kind: str = "text/html", headers: dict[str, str] | None = None
    ) -> None:
        self.send_response(status)
        for name, value in ({"Content-Type": kind, "Cache-Control": "no-store"} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description="A password login that vouches for its users to Latchkey.")
    parser.add_argument("--latchkey", default="http://localhost:8470", help="Latchkey's issuer")
    parser.add_argument("--port", type=int, default=8480)
    arguments = parser.parse_args()
    if not os.environ.get("DEMO_PASSWORD"):
        parser.error("set DEMO_PASSWORD to the password that the demo user should have")
    login = Login(arguments.port, arguments.latchkey, os.environ["DEMO_PASSWORD"])
    entry = {"issuer": login.issuer, "jwks_uri": f"{login.issuer}/jwks", "create_users": True}
    print(json.dumps({"trusted_issuers": [entry]}), flush=True)
    login.serve_forever()


if __name__ == "__main__":
    main()
