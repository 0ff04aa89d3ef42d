"""One approval, answered and collected at two PostgreSQL nodes at once."""

from concurrent.futures import ThreadPoolExecutor

import requests
from operations.conftest import cluster, node, two_nodes  # noqa: F401

from . import back_end
from .handset import Handset


def test_of_32_answers_one_wins_and_is_collected_once(two_nodes):  # noqa: F811
    nodes = two_nodes(clients=back_end.CLIENTS)
    issuer, addresses = nodes[0].issuer, [f"http://127.0.0.1:{each.port}" for each in nodes]
    path = f"/users/{nodes[0].invite('ada')['id']}/invitations"
    phones = [
        Handset(issuer, address=addresses[index % 2]).enrol(nodes[0].admin("POST", path).json()["link"])
        for index in range(32)
    ]
    request_id = back_end.ask(back_end.connect(issuer))
    answers = [(phone, phone.respond(id=request_id)) for phone in phones]

    def collect(address):
        form = {"grant_type": back_end.CIBA, "auth_req_id": request_id}
        with requests.Session() as http:
            http.trust_env = False
            return http.post(f"{address}/token", form, auth=("payments", back_end.SECRET)).json().get("error", "won")

    with ThreadPoolExecutor(32) as pool:
        replies = pool.map(lambda pair: pair[0].call("finish", id=request_id, uaf_response=pair[1]), answers)
        assert sorted(reply.get("error", "won") for reply in replies) == ["already_used"] * 31 + ["won"]
        assert sorted(pool.map(collect, addresses * 16)) == ["invalid_grant"] * 31 + ["won"]
