"""Logs, metrics and webhooks, read by other people's libraries."""

import base64
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from prometheus_client.parser import text_string_to_metric_families
from standardwebhooks import Webhook, WebhookVerificationError
from support.server import wait_until

from .calls import Call, Person, api, at_once, via


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.status
        self.server.received.append((status, body, dict(self.headers)))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    ThreadingHTTPServer.request_queue_size = 128
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as made:
        made.status, made.received = 204, []
        made.secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        made.settings = {
            "url": f"http://127.0.0.1:{made.server_port}/hush",
            "secret": made.secret,
            "events": ["user.*"],
        }
        threading.Thread(target=made.serve_forever).start()
        yield made
        made.shutdown()


def add_user(server, name):
    return api("/admin/api/users", {"username": name}, server.admin_token)


def test_two_nodes_deliver_every_event_once_and_signed(two_nodes, receiver):
    nodes = two_nodes(webhooks=[receiver.settings])
    users = {reply["id"] for reply in at_once([add_user(nodes[0], f"user{n}") for n in range(48)], nodes)}
    scrape = api("/metrics", bearer=nodes[0].admin_token, method="GET")
    wait_until(lambda: "latchkey_webhook_backlog 0.0" in scrape.to(nodes[0]).text, "the queue to empty")
    events = [Webhook(receiver.secret).verify(body, headers) for _, body, headers in receiver.received]
    assert sorted(each["data"]["user_id"] for each in events if each["data"]["user_id"] in users) == sorted(users)
    assert all(each["type"].startswith("user.") for each in events)
    _, body, headers = receiver.received[0]
    with pytest.raises(WebhookVerificationError):
        Webhook(receiver.secret).verify(body + b" ", headers)


def test_an_event_outlives_a_failing_receiver_and_a_crash(node, receiver):
    receiver.status = 500
    server = node(webhooks=[receiver.settings]).start()
    wait_until(lambda: "did not take events" in server.log, "the first attempt")
    assert "hush" not in server.log
    server.process.kill()
    server.process.wait()
    receiver.status = 204
    server.start()
    first = receiver.received[0][2]["webhook-id"]
    wait_until(lambda: (204, first) in [(s, h["webhook-id"]) for s, _, h in receiver.received], "the second attempt")


def test_the_log_is_json_with_request_ids_and_no_secrets(node):
    server = node().start()
    person = Person(server, via(server)).enrol()
    tokens = person.sign_in()
    Call(f"/{person.invitation}?token={person.invitation}", method="GET").to(server)
    refused = api("/metrics", bearer="a-wrong-admin-token", method="GET").to(server)
    lines = [json.loads(line) for line in server.log.splitlines()]
    about = [line for line in lines if line.get("request_id") == refused.headers["X-Request-Id"]]
    assert [(line["message"], line.get("status")) for line in about] == [("admin.refused", None), ("request", 401)]
    hidden = [tokens["access_token"], tokens["refresh_token"], person.invitation, server.admin_token, "a-wrong-admin"]
    assert not [secret for secret in hidden if secret in server.log]


def test_metrics_parse_and_count_by_route(node):
    server = node().start()
    for _ in range(2):
        Person(server, via(server))
    assert Call("/metrics", method="GET").to(server).status == 401
    text = api("/metrics", bearer=server.admin_token, method="GET").to(server).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    route = {"method": "POST", "route": "/admin/api/users/{id}/invitations"}
    for name, labels, value in [
        ("latchkey_http_requests_total", route | {"status": "201"}, 2),
        ("latchkey_http_request_duration_seconds_bucket", route | {"le": "+Inf"}, 2),
        ("latchkey_database_up", {}, 1),
    ]:
        assert (name, labels, value) in [sample[:3] for sample in samples]
