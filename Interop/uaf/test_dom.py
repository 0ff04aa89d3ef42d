"""navigator.fido.uaf in Chromium. The test stands where a web view's host would, between the page and Swift."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from selenium import webdriver

from uaf.relying_party import RelyingParty

HANDLER = "window.posted = []; window.latchkeyUAF = {postMessage: (text) => posted.push(text)};"


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path_factory.mktemp("empty"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture(scope="module")
def chromium():
    options = webdriver.ChromeOptions()
    rules = "--host-resolver-rules=MAP insecure.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost"
    for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--no-proxy-server", rules):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, driver, host, origin):
        self.driver, self.host, self.origin = driver, host, origin
        self.has_only_secure_content = True
        source = HANDLER + host("script")["result"]
        script = driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": source})
        driver.get(origin)
        driver.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", script)

    def run(self, call, *arguments):
        """Makes the call with `log` for its callbacks, and returns what they were given."""
        start = "window.events = []; const log = (event) => events.push(event);"
        self.driver.execute_script(f"{start} navigator.fido.uaf.{call}", *arguments)
        for posted in self.driver.execute_script("return posted.splice(0)"):
            for script in self.host("post", posted=posted, origin=self.origin, secure=self.has_only_secure_content)[
                "result"
            ]:
                self.driver.execute_script(script)
        return self.driver.execute_script("return events")

    def process(self, request):
        return self.run("processUAFOperation(arguments[0], log, log)", {"uafProtocolMessage": request})


@pytest.fixture
def page(chromium, host, port):
    return Page(chromium, host, f"http://localhost:{port}")


def test_a_page_registers_and_signs_in(page, host):
    party = RelyingParty(page.origin)
    [discovery] = page.run("discover(log, log)")
    assert discovery["availableAuthenticators"][0]["title"] == "App PIN"
    sign_in = {"uafProtocolMessage": party.request("Auth")}
    assert page.run("checkPolicy(arguments[0], log)", sign_in) == [5]

    progress, response = page.process(party.request("Reg", username="ada"))
    assert progress == 1
    party.verify(response["uafProtocolMessage"])
    assert host("keys", app_id=page.origin)["result"] == [{"pending": True}]
    page.run("notifyUAFResult(1200, arguments[0])", response)
    assert host("keys", app_id=page.origin)["result"] == [{"pending": False}]

    assert page.run("checkPolicy(arguments[0], log)", sign_in) == [0]
    party.verify(page.process(party.request("Auth"))[1]["uafProtocolMessage"])


@pytest.mark.parametrize("message", [None, "text", {}, {"uafProtocolMessage": ""}, {"uafProtocolMessage": 1}])
def test_a_broken_message_is_a_protocol_error(page, message):
    assert page.run("processUAFOperation(arguments[0], log, log)", message) == [6]


def test_mixed_content_is_an_insecure_transport(page):
    page.has_only_secure_content = False
    assert page.run("discover(log, log)") == [2]


def test_an_insecure_context_is_an_insecure_transport(chromium, host, port):
    assert Page(chromium, host, f"http://insecure.test:{port}").run("discover(log, log)") == [2]


def test_an_answer_for_another_origin_is_not_delivered(page):
    page.origin = "https://other.example"
    assert page.run("discover(log, log)") == []
