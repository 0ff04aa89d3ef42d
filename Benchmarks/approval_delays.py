"""How soon does an approval's push leave, and how soon does the back end that waits hear of the phone's answer?"""

import random
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from operations.calls import Reply, form
from phone import back_end
from phone.handset import Handset
from phone.mocks import FCM
from report import Report
from stage import Stage, new_postgres_database
from support.server import Server, wait_until

# A user gets pushes for 30 approvals in five minutes.
MOST_APPROVALS = 29
TARGET_MS = 50


@contextmanager
def second_node(first: Server) -> Iterator[Server]:
    node = Server(first.binary, first.folder / "second", first.settings)
    node.environment = first.environment
    node.settings["listen"] = f"127.0.0.1:{node.port}"
    try:
        yield node.start()
    finally:
        node.stop()


def ask(node: Server, path: str, **fields: str) -> tuple[Reply, float]:
    """The reply to the back end, and when it came."""
    reply = form(path, client_id="payments", client_secret=back_end.SECRET, **fields).to(node)
    assert reply.status == 200, reply.text
    return reply, time.monotonic()


def play(asked: Server, phone: Handset, google: FCM, paths: dict[str, str], pause: float) -> list[float]:
    """One approval. Each delay is in seconds, from just before the request that causes it is sent."""
    # So that the request keeps no step with a job that looks for pushes to send.
    time.sleep(random.uniform(0, pause))
    pushes = len(google.accepted)
    start = time.monotonic()
    begun, _ = ask(asked, paths["authentication"], scope="openid", login_hint="ada", binding_message="Pay")
    request_id = begun["auth_req_id"]
    wait_until(lambda: len(google.accepted) > pushes, "a push")
    pushed = google.accepted[pushes].time - start
    # In 1.0.0 a back end cannot wait, and only polls.
    if "status" not in paths:
        phone.call("finish", id=request_id, uaf_response=phone.respond(id=request_id))
        return [pushed]
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(ask, asked, paths["status"], auth_req_id=request_id, wait="30")
        response = phone.respond(id=request_id)
        # So that the answer keeps no step with a poll.
        time.sleep(random.uniform(0.1, 0.3))
        answered = time.monotonic()
        phone.call("finish", id=request_id, uaf_response=response)
        outcome, heard = waiting.result()
    assert outcome["status"] == "approved"
    return [pushed, heard - answered]


def measure(stage: Stage, report: Report) -> None:
    count = min(MOST_APPROVALS, max(1, int(stage.seconds * 3)))
    for title, database in [("SQLite", None), ("Two PostgreSQL nodes", new_postgres_database())]:
        with ExitStack() as stack:
            google = stack.enter_context(FCM())
            settings = {"clients": back_end.CLIENTS, "phone": {"fcm": google.entry(stage.folder)}}
            server = stack.enter_context(stage.server(0, database, settings=settings))
            # The phone speaks to one node, and the back end to the other.
            asked = stack.enter_context(second_node(server)) if database else server
            phone = Handset(server.issuer).enrol(server.invite("ada")["link"], service="fcm", address="a" * 64)
            paths = {
                name: url.removeprefix(server.issuer)
                for name in ["authentication", "status"]
                if (url := server.metadata.get(f"backchannel_{name}_endpoint"))
            }
            delays = [play(asked, phone, google, paths, min(1, stage.seconds / 10)) for _ in range(count)]
        names = ["from an approval's request to its push", "from the phone's answer to the waiting back end"]
        for name, seconds in zip(names, zip(*delays, strict=True), strict=False):
            longest = f"longest of {count}: {max(seconds) * 1000:.0f}"
            report.at_most(f"{title}: {name}, median (ms)", statistics.median(seconds) * 1000, TARGET_MS, longest)
