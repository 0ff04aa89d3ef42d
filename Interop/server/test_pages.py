"""The pages and their scripts, as people use them."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from selenium.webdriver import ActionChains, Keys
from support.server import clean_environment, free_port

HOSTILE = '<img src=x onerror="document.body.remove()">'


def open_account(server, browser, username="ada", **fields):
    browser.enrol(server.invite(username, **fields)["link"])
    browser.click("Continue")
    browser.sign_in()
    browser.see("Ways to sign in")


def test_a_link_that_cannot_be_used_says_why_and_what_to_do(server, browser):
    link = server.invite("ada")["link"]
    browser.enrol(link)
    for url, advice in [
        (link, "used already"),
        (link[:-5], "Copy the whole link"),
        (f"{server.issuer}/enrol", "incomplete"),
    ]:
        browser.open(url)
        browser.see(advice)


def test_a_link_on_another_host_finishes_on_the_issuer(serve, browser):
    port = free_port()
    server = serve({"issuer": f"http://localhost:{port}", "link_origin": f"http://127.0.0.1:{port}"})
    server.issuer = server.settings["issuer"]
    link = server.invite("ada")["link"]
    assert link.startswith(f"http://127.0.0.1:{port}/go#")
    browser.enrol(link)


def test_autofill_signs_in_without_the_button(server, browser):
    browser.enrol(server.invite("ada")["link"])
    browser.driver.execute_script('localStorage.setItem("autofill", "on")')
    browser.open(f"{server.issuer}/account")
    browser.see("Ways to sign in")


def test_the_keyboard_alone_is_enough(server, browser):
    browser.open(server.invite("ada")["link"])
    browser.see("Create your passkey")
    ActionChains(browser.driver).send_keys(Keys.ENTER).perform()
    browser.see("Your passkey is ready")
    ActionChains(browser.driver).send_keys(Keys.TAB, Keys.ENTER).perform()
    browser.see("Sign in with a passkey")
    ActionChains(browser.driver).send_keys(Keys.TAB, Keys.ENTER).perform()
    browser.see("Ways to sign in")


def test_a_failed_sign_in_says_what_to_do(server, browser):
    ada = server.invite("ada")
    browser.enrol(ada["link"])
    browser.open(f"{server.issuer}/signin")
    server.admin("PATCH", f"/users/{ada['id']}", {"disabled": True})
    browser.sign_in()
    browser.see("Your account has been disabled")
    server.admin("DELETE", f"/users/{ada['id']}")
    browser.sign_in()
    browser.see("That passkey was not accepted")


def test_passkeys_can_be_added_named_and_removed(server, browser):
    open_account(server, browser, HOSTILE)
    browser.click("Add a passkey")
    browser.see("This device already has a passkey")
    browser.click("Rename")
    browser.type("question-input", HOSTILE)
    browser.click("Save")
    browser.see(f"{HOSTILE}\nOn one device")

    browser.replace_authenticator()
    browser.click("Add a passkey")
    browser.click("Remove: Passkey")
    browser.click("Remove")
    browser.see("Removed.")
    browser.click("Remove")
    browser.see("Remove your last way to sign in?")
    browser.click("Remove it and lock me out")
    browser.see("Sign in with a passkey")


def test_a_lost_passkey_is_replaced_with_a_recovery_code(server, browser):
    open_account(server, browser)
    with closing(sqlite3.connect(server.folder / "data/latchkey.sqlite")) as database, database:
        database.execute("UPDATE sessions SET authentication = json_set(authentication, '$.time', 1000)")
    browser.click("Make new codes")
    browser.see("You have 8 left")
    assert len(server.admin("GET", "/audit?event=signin.succeeded").json()["records"]) == 2, "an old sign-in is renewed"
    code = re.search(r"(\w{4}-){4}\w{4}", browser.text)[0]
    assert code.encode() not in b"".join(path.read_bytes() for path in (server.folder / "data").iterdir())

    browser.click("Sign out")
    browser.see("Sign out?")
    browser.click("Sign out")
    browser.replace_authenticator()
    browser.click("Sign in again")
    browser.click("Use a recovery code")
    browser.type("answer", "AAAA-AAAA")
    browser.click("Continue")
    browser.see("That code is wrong")
    browser.type("answer", code)
    browser.click("Continue")
    browser.click("Create a passkey")
    browser.click("Continue")
    browser.sign_in()
    browser.see("You have 7 left")


def test_open_sign_up(serve, browser):
    browser.open(serve({"open_signup": True}).issuer)
    browser.click("Create an account")
    browser.type("answer", "Grace H")
    browser.click("Continue")
    browser.click("Create a passkey")
    browser.click("Continue")
    browser.sign_in()
    browser.see("Signed in as graceh-")


def test_the_password_bridge_example_turns_a_login_into_a_passkey(server, browser):
    script = Path(__file__).parents[2] / "Examples/PasswordBridge/bridge.py"
    command = [sys.executable, script, "--latchkey", server.issuer, "--port", "0"]
    with subprocess.Popen(
        command, env=clean_environment(DEMO_PASSWORD="correct horse"), stdout=subprocess.PIPE
    ) as bridge:
        try:
            server.settings |= json.loads(bridge.stdout.readline())
            login = server.restart().settings["trusted_issuers"][0]["issuer"]
            assert server.http.post(f"{login}/passkey", allow_redirects=False).status_code == 401
            browser.open(login)
            browser.driver.find_element("name", "password").send_keys("correct horse")
            browser.click("Log in")
            browser.click("Switch to a passkey")
            browser.click("Create a passkey")
            browser.click("Continue")
            browser.sign_in()
            browser.see("Signed in as demo")
        finally:
            bridge.terminate()


def test_pages_and_their_scripts_speak_the_browsers_language(server, browser):
    link = server.invite("ada")["link"]
    browser.enrol(link)
    browser.open(link.replace("/go#", "/go?ui_locales=de#"))
    browser.see("Dieser Link lässt sich nicht verwenden")
    browser.see("Er wurde bereits verwendet")
