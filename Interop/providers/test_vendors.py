"""The manual's recipes, run against mocks of the vendors. No real vendor is met."""

import contextlib
import re
import shlex
from urllib.parse import urlsplit

import pytest
import requests
from support.manual import ROOT
from support.server import free_port

from providers.mocks.auth0 import API, Auth0
from providers.mocks.cognito import Cognito
from providers.mocks.entra import Entra
from providers.mocks.google import Google
from providers.mocks.keycloak import Keycloak
from providers.mocks.okta import Okta
from providers.mocks.provider import USER
from providers.mocks.serving import serving

VENDORS = [Google, Entra, Okta, Auth0, Cognito, Keycloak]


def commands(vendor, name):
    """The words of each command of that name in the vendor's section of the manual, with a port that is free."""
    section = (
        (ROOT / "docs/guides/other-providers.md").read_text().split(f"\n## {vendor.__name__}\n")[1].split("\n## ")[0]
    )
    text = section.replace("\\\n", "").replace(":8080", f":{free_port()}")
    lines = re.findall(rf"^(?:LATCHKEY_\w+=.*\) )?latchkey {name}(.*)", text, re.M)
    return [shlex.split(line) for line in lines], section


class Recipe:
    """A mock with the client that one of the manual's commands is for."""

    def __init__(self, cli, provider, words, has_secret):
        options = dict(zip(words, words[1:], strict=False))
        assert urlsplit(options["--issuer"]).path == provider.issuer_path
        self.cli, self.provider = cli, provider
        self.arguments = [word for word in words if word not in ("--issuer", options["--issuer"])]
        provider.client_id = options["--client"]
        provider.redirect = options.get("--redirect-uri", provider.redirect)
        if has_secret:
            provider.secret = cli.environment["LATCHKEY_CLIENT_SECRET"] = "not a/real:secret"

    def start(self, *more):
        return self.cli.start("login", "--issuer", self.provider.issuer, "--no-browser", *self.arguments, *more)

    def login(self, *more, status=0):
        process = self.start(*more)
        requests.get(self.cli.printed_url(process)).raise_for_status()
        return self.cli.finish(process, status)


@pytest.fixture
def recipe(cli):
    with contextlib.ExitStack() as stack:

        def make(vendor, number=0, has_secret=False):
            logins, section = commands(vendor, "login")
            has_secret = has_secret or "LATCHKEY_CLIENT_SECRET=" in section
            return Recipe(cli, stack.enter_context(serving(vendor())), logins[number], has_secret)

        yield make


def live_out(recipe, *flags):
    """Signs in, refreshes and signs out."""
    cli, provider = recipe.cli, recipe.provider
    assert recipe.login(*flags) == f"Signed in to {provider.issuer} as {USER['name']}."
    cli.environment.pop("LATCHKEY_CLIENT_SECRET", None)
    tokens = [cli.run("token"), cli.run("token", "--refresh"), cli.run("token", "--refresh")]
    assert len(set(tokens)) == 3 and set(tokens) <= set(provider.access_tokens)
    assert cli.json("whoami")["email"] == USER["email"]

    (logout,), _ = commands(type(provider), "logout")
    cli.environment["BROWSER"] = "true"
    process = cli.start("logout", "--json", *logout)
    if "--browser" in logout:
        requests.get(cli.printed_url(process)).raise_for_status()
        assert not provider.has_browser_session
    can_revoke = "revocation_endpoint" in provider.endpoints
    assert cli.finish(process) == f'{{"revoked":{str(can_revoke).lower()}}}'
    assert {grant.is_revoked for grant in provider.refresh_tokens.values()} == {can_revoke}
    assert "latchkey login" in cli.run("token", status=1)


@pytest.mark.parametrize(
    ("vendor", "number"),
    [(vendor, number) for vendor in VENDORS for number in range(len(commands(vendor, "login")[0]))],
)
def test_each_recipe_signs_in_refreshes_and_signs_out(recipe, vendor, number):
    live_out(recipe(vendor, number))


def test_the_manual_has_a_recipe_for_each_device_grant():
    for vendor in VENDORS:
        is_shown = any("--device-code" in words for words in commands(vendor, "login")[0])
        assert is_shown == ("device_authorization_endpoint" in vendor.endpoints)


@pytest.mark.parametrize("vendor", [Okta, Auth0, Cognito, Keycloak])
def test_a_client_with_a_secret(recipe, vendor):
    live_out(recipe(vendor, has_secret=True))


def test_keycloak_binds_tokens_and_wants_a_proof_to_revoke_them(recipe):
    keycloak = recipe(Keycloak)
    live_out(keycloak, "--dpop")
    assert all(grant.key for grant in keycloak.provider.refresh_tokens.values())


@pytest.mark.parametrize("vendor", [Google, Okta, Auth0, Cognito, Keycloak])
@pytest.mark.parametrize(("command", "status", "said"), [("whoami", 1, "latchkey login"), ("logout", 0, "Signed out.")])
def test_a_grant_that_the_vendor_has_ended(cli, recipe, vendor, command, status, said):
    made = recipe(vendor)
    made.login()
    for grant in made.provider.refresh_tokens.values():
        grant.is_revoked = True
    assert said in cli.run(command, status=status)


@pytest.mark.parametrize("vendor", [Google, Cognito])
def test_offline_access_would_be_refused(recipe, vendor):
    made = recipe(vendor)
    made.login()
    (asked,) = made.provider.sent("authorization_endpoint")
    asked["scope"] += " offline_access"
    reply = requests.get(made.provider.url("authorization_endpoint"), asked, allow_redirects=False)
    assert "invalid_scope" in reply.text + reply.headers.get("Location", "")


def test_a_second_login_at_google_does_not_end_itself(cli, recipe):
    google = recipe(Google)
    google.login()
    google.login()
    assert cli.json("whoami")["sub"] == USER["sub"]


def test_google_keeps_the_device_grant_from_a_desktop_client(cli, recipe):
    assert "Invalid client type" in cli.finish(recipe(Google).start("--device-code"), status=1)


def test_entra_names_no_issuer_for_all_tenants(cli, recipe):
    issuer = recipe(Entra).provider.origin + "/common/v2.0"
    assert "use the issuer of one tenant" in cli.run("login", "--issuer", issuer, status=1)


def test_entra_refuses_a_secret_and_a_second_api(recipe):
    assert "AADSTS700025" in recipe(Entra, has_secret=True).login(status=1)
    entra = recipe(Entra)
    del entra.cli.environment["LATCHKEY_CLIENT_SECRET"]
    assert "AADSTS28000" in entra.login("--scope", "api://orders/read api://stock/read", status=1)


def test_entra_may_want_the_user_again_for_a_while(cli, recipe):
    entra = recipe(Entra)
    entra.login()
    entra.provider.demands_second_factor = True
    assert "latchkey login" in cli.run("token", "--refresh", status=1)
    entra.provider.demands_second_factor = False
    assert cli.run("token", "--refresh")


def test_okta_matches_the_port(cli, recipe):
    okta = recipe(Okta)
    okta.provider.redirect = "http://127.0.0.1:1/callback"
    assert "redirect URI is not registered" in cli.finish(okta.start(), status=1)


def test_auth0_needs_its_final_slash_and_is_told_the_audience(cli, recipe):
    auth0 = recipe(Auth0)
    assert f"calls itself {auth0.provider.issuer}," in cli.run("login", "--issuer", auth0.provider.origin, status=1)
    auth0.login()
    assert [form["audience"] for form in auth0.provider.sent("authorization_endpoint")] == [API]


def test_cognito_has_no_device_grant(cli, recipe):
    assert "no device_authorization_endpoint" in cli.finish(recipe(Cognito).start("--device-code"), status=1)
