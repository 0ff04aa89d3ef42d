"""A back end that asks for approvals, by requests-oauth2client."""

from typing import Any

from requests_oauth2client import OAuth2Client

SECRET = "a-secret-of-more-than-thirty-two-characters"
PAYMENT = "Pay 250.00 EUR to Müller GmbH"
CIBA = "urn:openid:params:grant-type:ciba"
CLIENTS = [{"client_id": "payments", "type": "confidential", "client_secret": SECRET, "grant_types": [CIBA]}]


def connect(issuer: str) -> OAuth2Client:
    return OAuth2Client.from_discovery_endpoint(issuer=issuer, client_id="payments", client_secret=SECRET, testing=True)


def ask(client: OAuth2Client, username: str = "ada", **more: Any) -> str:
    return client.backchannel_authentication_request(login_hint=username, binding_message=PAYMENT, **more).auth_req_id
