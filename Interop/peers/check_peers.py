"""oauth2-proxy, Gitea and Vault sign a user in, with the settings of docs/guides/web-app.md."""

import json
import secrets

import pytest
import requests
from support.server import wait_until

SECRET = secrets.token_hex(32)
ADA = {"email": "ada@example.com", "email_verified": True, "display_name": "Ada Lovelace"}


@pytest.fixture
def provider(serve, browser):
    """Starts a server with one client, and gives the browser a passkey for Ada."""

    def start(client_id, redirect_uri):
        client = {"client_id": client_id, "type": "confidential", "client_secret": SECRET}
        server = serve({"clients": [client | {"redirect_uris": [redirect_uri]}]})
        server.ada = server.invite("ada", **ADA)
        browser.enrol(server.ada["link"])
        return server

    return start


def sign_in(browser, url):
    browser.open(url)
    browser.sign_in()
    browser.click("Continue")


def test_oauth2_proxy_admits_only_the_allowed_group(provider, peer, browser):
    server = provider("proxy", f"{peer.url}/oauth2/callback")
    peer.start(
        "oauth2-proxy",
        *["--provider", "oidc", "--oidc-issuer-url", server.issuer, "--client-id", "proxy", "--client-secret", SECRET],
        *["--allowed-group", "staff", "--email-domain", "*", "--cookie-secret", secrets.token_hex(16)],
        *["--upstream", "static://200", "--http-address", f"127.0.0.1:{peer.port}", "--cookie-secure=false"],
    )
    sign_in(browser, f"{peer.url}/oauth2/start")
    browser.see("Forbidden")

    assert server.admin("PATCH", f"/users/{server.ada['id']}", {"groups": ["staff"]}).status_code == 200
    browser.open(f"{peer.url}/oauth2/start")
    browser.see("Authenticated")
    browser.open(f"{peer.url}/oauth2/userinfo")
    browser.see('"groups":["staff"]')
    browser.see(ADA["email"])


GITEA = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[oauth2_client]
{more}
"""


@pytest.mark.parametrize("fills_in_the_account", [False, True], ids=["defaults", "automatic"])
def test_gitea_signs_a_user_in(provider, peer, browser, fills_in_the_account):
    server = provider("gitea", f"{peer.url}/user/oauth2/latchkey/callback")
    automatic = "ENABLE_AUTO_REGISTRATION = true\nOPENID_CONNECT_SCOPES = profile email"
    peer.write("app.ini", GITEA.format(port=peer.port, url=peer.url, more=automatic if fills_in_the_account else ""))
    gitea = ["gitea", "--work-path", str(peer.folder), "--config", str(peer.folder / "app.ini")]
    peer.run(*gitea, "migrate")
    peer.run(
        *gitea,
        *["admin", "auth", "add-oauth", "--name", "latchkey", "--provider", "openidConnect", "--key", "gitea"],
        *["--secret", SECRET, "--auto-discover-url", f"{server.issuer}/.well-known/openid-configuration"],
    )
    peer.start(*gitea, "web")

    title = f"{ADA['display_name'] if fills_in_the_account else 'ada'} - Dashboard"
    sign_in(browser, f"{peer.url}/user/oauth2/latchkey")
    if not fills_in_the_account:
        browser.arrival(f"{peer.url}/user/link_account")
        browser.type("user_name", "ada")
        browser.type("email", ADA["email"])
        browser.click("Complete Account")
    wait_until(lambda: browser.driver.title.startswith(title), "the dashboard")
    assert peer.run(*gitea, "admin", "user", "list").splitlines()[1].split()[1:3] == ["ada", ADA["email"]]

    browser.forget_cookies()
    browser.open(f"{peer.url}/user/oauth2/latchkey")
    browser.sign_in()
    wait_until(lambda: browser.driver.title.startswith(title), "the dashboard again")


def test_vault_signs_a_user_in(provider, peer, browser):
    callback = f"{peer.url}/v1/auth/oidc/oidc/callback"
    server = provider("vault", callback)
    root = secrets.token_hex(16)
    peer.environment |= {"VAULT_ADDR": peer.url, "VAULT_TOKEN": root, "VAULT_DEV_ROOT_TOKEN_ID": root}
    peer.start("vault", "server", "-dev", "-dev-no-store-token", f"-dev-listen-address=127.0.0.1:{peer.port}")
    wait_until(lambda: "Development mode should NOT be used" in peer.output, "Vault to be unsealed")
    peer.run("vault", "auth", "enable", "oidc")
    peer.run(
        *["vault", "write", "auth/oidc/config", f"oidc_discovery_url={server.issuer}", "oidc_client_id=vault"],
        *[f"oidc_client_secret={SECRET}", "default_role=user"],
    )
    peer.run("vault", "write", "auth/oidc/role/user", "user_claim=sub", f"allowed_redirect_uris={callback}")

    begun = requests.post(f"{peer.url}/v1/auth/oidc/oidc/auth_url", json={"redirect_uri": callback}, timeout=30)
    sign_in(browser, begun.json()["data"]["auth_url"])
    browser.see("client_token")
    reply = json.loads(browser.driver.execute_script("return document.querySelector('pre').textContent"))
    known = json.loads(peer.run("vault", "token", "lookup", "-format=json", reply["auth"]["client_token"]))
    assert known["data"]["display_name"] == f"oidc-{server.ada['id']}"
