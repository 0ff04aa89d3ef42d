"""From a first start to a named user, as the README tells it, in a real browser."""

import json
import re
import subprocess

from support.server import wait_until


def start_login(server, *arguments):
    """Returns the running command, and the file that its prompts go to."""
    prompts = server.folder / "prompts"
    with open(prompts, "w") as stream:
        command = [server.binary, "login", "--issuer", server.issuer, *arguments]
        return subprocess.Popen(command, env=server.environment, stdout=subprocess.DEVNULL, stderr=stream), prompts


def log_in(server, browser, needs_passkey):
    opened = server.folder / "opened"
    opened.unlink(missing_ok=True)
    opener = server.folder / "open-browser"
    opener.write_text(f'#!/bin/sh\necho "$1" > {opened}.new && mv {opened}.new {opened}\n')
    opener.chmod(0o755)
    server.environment["BROWSER"] = str(opener)
    login, prompts = start_login(server)
    try:
        wait_until(opened.exists, "the browser to be opened")
        browser.open(opened.read_text().strip())
        if needs_passkey:
            browser.sign_in()
        browser.see("Continue to Latchkey CLI?")
        browser.click("Continue")
        assert login.wait(timeout=30) == 0, prompts.read_text()
    finally:
        login.kill()


def first_link(server):
    return wait_until(lambda: re.search(r"^http\S+/go#\S+$", server.output, re.M), "the invitation")[0]


def test_first_start_to_whoami_and_through_a_restart(server, browser):
    browser.enrol(first_link(server))
    log_in(server, browser, needs_passkey=True)
    assert "admin" in server.command("whoami").stdout

    server.restart()
    assert "/go#" not in server.output
    assert "admin" in server.command("whoami").stdout
    token = server.command("token").stdout.strip()

    def userinfo():
        return server.http.get(server.metadata["userinfo_endpoint"], headers={"Authorization": f"Bearer {token}"})

    assert userinfo().json()["preferred_username"] == "admin"

    assert server.command("logout").returncode == 0
    assert userinfo().status_code == 401
    assert server.command("whoami").returncode == 1
    log_in(server, browser, needs_passkey=False)
    browser.forget_cookies()
    log_in(server, browser, needs_passkey=True)


def test_the_terminals_qr_code_holds_the_link(server, tmp_path):
    link = first_link(server)
    wait_until(lambda: "The console is at" in server.output, "the whole welcome")
    lines = re.findall(r"\x1b\[30;107m(.*?)\x1b\[0m", server.output)
    rows = [[cell in dark for cell in line] for line in lines for dark in ("█▀", "█▄")]
    pixels = bytes(0 if dark else 255 for row in rows for _ in range(4) for dark in row for _ in range(4))
    (tmp_path / "code.pgm").write_bytes(f"P5 {len(rows[0]) * 4} {len(rows) * 4} 255\n".encode() + pixels)
    scan = subprocess.run(["zbarimg", "-q", "--raw", "--nodbus", tmp_path / "code.pgm"], capture_output=True, text=True)
    assert scan.stdout.strip() == link


def test_login_with_a_device_code(server, browser):
    browser.enrol(server.invite("ada")["link"])
    login, prompts = start_login(server, "--device-code", "--no-browser")
    try:
        code = wait_until(lambda: re.search(r"\b[A-Z]{4}-[A-Z]{4}\b", prompts.read_text()), "the code")[0]
        browser.open(f"{server.issuer}/device")
        browser.sign_in()
        browser.type("user_code", code.lower().replace("-", " "))
        browser.click("Continue")
        browser.see("Continue only if you see this code")
        browser.click("Continue")
        browser.see("Device connected")
        assert login.wait(timeout=30) == 0, prompts.read_text()
    finally:
        login.kill()
    assert "▀" in prompts.read_text()
    assert "ada" in json.dumps(json.loads(server.command("whoami", "--json").stdout))
