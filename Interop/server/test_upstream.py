"""Debian's Glewlwyd as the upstream provider, with the settings of docs/guides/from-another-provider.md."""

from urllib.parse import parse_qs, urlparse

import pytest
from support import glewlwyd

SECRET = "a-secret-of-more-than-thirty-two-characters"
PASSWORD = "only for tests"
PLUGIN = {
    "claims": [{"name": "login", "user-property": "username", "type": "string", "mandatory": True}],
    "email-claim": "mandatory",
}

pytestmark = pytest.mark.skipif(not glewlwyd.IS_UNPACKED, reason="run Scripts/unpack-glewlwyd.sh first")


@pytest.fixture
def provider(tmp_path):
    with glewlwyd.serving(tmp_path, plugin=PLUGIN) as provider:
        yield provider


@pytest.fixture
def latchkey(provider, serve):
    def start(matching, **options):
        upstream = {"issuer": provider.issuer, "name": "Glewlwyd", "client_id": "latchkey", "scopes": []}
        upstream["require_auth_time"] = False
        server = serve({"upstream": upstream | matching}, **options)
        provider.add_confidential_client("latchkey", SECRET, f"{server.issuer}/upstream/callback")
        return server

    return start


def sign_in_at(provider, browser):
    """Does what Glewlwyd's login page would, which Debian ships apart: it calls the API, and goes back."""
    login = browser.arrival(provider.api.removesuffix("/api") + "/login.html")
    query = parse_qs(urlparse(login).query)
    browser.open(f"{provider.issuer}/jwks")
    statuses = browser.driver.execute_async_script(
        """const [password, done] = arguments;
        const send = async (method, path, body) => (await fetch(`/api/auth/${path}`,
            { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) })).status;
        (async () => [await send("POST", "", { username: "ada", password }),
            await send("PUT", "grant/latchkey", { scope: "openid" })])().then(done);""",
        PASSWORD,
    )
    assert statuses == [200, 200]
    browser.driver.execute_script("location.assign(arguments[0])", query["callback_url"][0] + "&g_continue")


def test_a_user_of_glewlwyd_enrols_a_passkey_once(provider, latchkey, browser, tmp_path):
    (tmp_path / "upstream-secret").write_text(SECRET + "\n")
    server = latchkey(
        {"client_secret_file": str(tmp_path / "upstream-secret"), "match_by": ["external_id"], "subject_claim": "login"}
    )
    assert server.admin("POST", "/users", {"username": "lovelace", "external_id": "ada"}).ok

    browser.open(f"{server.issuer}/account")
    browser.click("Set up a passkey through Glewlwyd")
    sign_in_at(provider, browser)
    browser.see("as lovelace")
    browser.click("Create a passkey")
    browser.see("Your passkey is ready")
    browser.click("Continue")
    browser.sign_in()
    browser.see("From another login")

    browser.open(f"{server.issuer}/upstream")
    sign_in_at(provider, browser)
    browser.see("Your account has been set up before")
    assert SECRET not in server.log


def test_an_address_that_glewlwyd_has_not_verified_enrols_nobody(provider, latchkey, browser):
    server = latchkey({"match_by": ["email"]}, environment={"LATCHKEY_UPSTREAM_CLIENT_SECRET": SECRET})
    assert server.admin("POST", "/users", {"username": "lovelace", "email": "ada@example.com"}).ok
    browser.open(f"{server.issuer}/upstream")
    sign_in_at(provider, browser)
    browser.see("Your account was not found")
