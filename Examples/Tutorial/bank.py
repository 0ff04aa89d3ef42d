"""The bank's API of docs/tutorial.md. It needs only Python's own library."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode
from urllib.request import urlopen

ISSUER, PORT = "http://localhost:8470", 8471
latest_payment: dict[str, str] = {}  # by user


def latchkey(path: str, **form: str) -> Any:
    form |= {"client_id": "bank-api", "client_secret": Path("bank.secret").read_text().strip()}
    with urlopen(ISSUER + path, urlencode(form).encode()) as reply:
        return json.load(reply)


def answer(path: str, bearer: str, form: dict[str, str]) -> tuple[int, str]:
    # Latchkey calls a token active only if it is meant for this API, and has neither expired nor been revoked.
    token = latchkey("/introspect", token=bearer) if bearer else {}
    if not token.get("active") or token.get("token_type") != "Bearer" or "payments" not in token["scope"].split():
        return 401, "Sign in first, with the scope payments."
    user = token["sub"]
    if path == "/balance":
        return 200, "You have 1000.00 EUR."
    if path == "/pay" and "amount" in form and "to" in form:
        text = f"Pay {form['amount']} EUR to {form['to']}"
        request = {"scope": "openid", "login_hint": user, "login_hint_type": "sub", "binding_message": text}
        latest_payment[user] = latchkey("/backchannel-authentication", **request)["auth_req_id"]
        return 202, "Approve it on your phone."
    if path == "/receipt" and user in latest_payment:
        result = latchkey("/backchannel-authentication/status", auth_req_id=latest_payment[user])
        if result["status"] == "approved":
            return 200, result["approval_receipt"]
        return 409, f"No receipt: the payment is {result['status']}."
    return 404, "Try /balance, or /pay with amount and to, and then /receipt."


class Bank(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        try:
            status, text = answer(self.path, self.headers.get("Authorization", "").removeprefix("Bearer").strip(), form)
        except OSError as error:
            status, text = 502, f"{error}. Check that Latchkey runs at {ISSUER}, and in the same folder as the bank."
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(text.encode() + b"\n")

    do_POST = do_GET


try:
    server = HTTPServer(("127.0.0.1", PORT), Bank)
except OSError as error:
    raise SystemExit(f"{error}. Stop the program that has port {PORT}, or change PORT.") from None
print("The bank is open.", flush=True)
server.serve_forever()
