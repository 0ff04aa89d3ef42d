"""A UAF client, and the HTTPS Transport Interoperability Profile."""

import json
from dataclasses import dataclass, field
from typing import Any

import requests

from .authenticator import Authenticator, Changes
from .wire import decode, encode

MEDIA_TYPE = "application/fido+uaf"
HEADERS = {"Content-Type": f"{MEDIA_TYPE}; charset=utf-8", "Accept": MEDIA_TYPE}

JSON = dict[str, Any]


@dataclass
class Spoil:
    """Members to overwrite in an otherwise valid response."""

    header: JSON = field(default_factory=dict)
    params: JSON = field(default_factory=dict)
    envelope: JSON = field(default_factory=dict)
    signed: Changes = field(default_factory=dict)


@dataclass
class Client:
    authenticator: Authenticator
    facet: str
    minor: int = 1
    channel_binding: JSON = field(default_factory=dict)

    def element(self, message: str) -> JSON:
        version = {"major": 1, "minor": self.minor}
        elements: list[JSON] = json.loads(message)
        return next(element for element in elements if element["header"]["upv"] == version)

    def is_accepted(self, message: str) -> bool:
        """Matches the members that name models and keys."""

        def matches(criteria: JSON) -> bool:
            aaid, key_id = self.authenticator.model.aaid.upper(), encode(self.authenticator.key_id)
            return aaid in map(str.upper, criteria.get("aaid", [aaid])) and key_id in criteria.get("keyIDs", [key_id])

        policy = self.element(message)["policy"]
        wanted = any(len(criteria) == 1 and matches(criteria[0]) for criteria in policy["accepted"])
        return wanted and not any(map(matches, policy.get("disallowed", [])))

    def respond(self, message: str, spoil: Spoil | None = None) -> str:
        request, spoil = self.element(message), spoil or Spoil()
        params = {
            "appID": request["header"].get("appID") or self.facet,
            "challenge": request["challenge"],
            "facetID": self.facet,
            "channelBinding": self.channel_binding,
        }
        fc_params = encode(json.dumps(params | spoil.params).encode())
        if request["header"]["op"] == "Reg":
            assertion = self.authenticator.register(fc_params, spoil.signed)
        else:
            shown = [decode(rendering["content"]) for rendering in request.get("transaction", [])]
            assertion = self.authenticator.sign(fc_params, shown[-1] if shown else None, spoil.signed)
        envelope = {"assertionScheme": "UAFV1TLV", "assertion": encode(assertion)} | spoil.envelope
        header = request["header"] | spoil.header
        return json.dumps([{"header": header, "fcParams": fc_params, "assertions": [envelope]}])


@dataclass
class Connection:
    issuer: str
    session: requests.Session

    def post(self, path: str, body: JSON, token: str | None = None) -> JSON:
        headers = HEADERS | ({"Authorization": f"Bearer {token}"} if token else {})
        reply = self.session.post(self.issuer + path, json.dumps(body), headers=headers, timeout=10)
        if reply.headers["Content-Type"] != HEADERS["Content-Type"] or "Access-Control-Allow-Origin" in reply.headers:
            raise ValueError("the reply breaks the transport profile")
        result: JSON = reply.json()
        return result

    def get_request(self, op: str, context: JSON, token: str | None = None) -> JSON:
        return self.post("/uaf/request", {"op": op, "context": json.dumps(context)}, token)

    def send_response(self, response: str, token: str | None = None) -> JSON:
        return self.post("/uaf/response", {"uafResponse": response}, token)
