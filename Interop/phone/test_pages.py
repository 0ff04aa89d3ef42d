"""The pages that show a QR code, in Chromium."""

from selenium.webdriver.common.virtual_authenticator import VirtualAuthenticatorOptions

from .handset import Handset


def number_on(browser):
    browser.see("this number there")
    return browser.driver.find_element("id", "number").text


def token_of(link):
    return link.partition("#")[2]


def test_the_pages_follow_an_enrolment_and_a_sign_in(server, browser, scan):
    link = server.invite("ada")["link"]
    browser.open(link)
    assert scan() == link
    phone = Handset(server.issuer)
    assert phone.call("open", token=token_of(link))["accounts"][0]["username"] == "ada"
    browser.see("Your phone has read the code")
    phone.enrol(link)
    browser.see("Your phone is ready")

    browser.click("Continue")
    browser.click("Sign in with your phone")
    assert phone.call("begin", token=token_of(scan()), number="00")["error"] == "wrong_number"
    browser.see("The wrong number was typed")
    browser.click("Show a new QR code")
    link = scan()
    assert phone.call("open", token=token_of(link))["browser"] == "Chrome on Linux"
    server.restart()
    browser.see("Your phone has read the code")
    phone.approve(token=token_of(link), number=number_on(browser))
    browser.see("You signed in with another device")
    browser.open(link)
    browser.see("Scan the code with the app")


def test_a_sign_in_by_push(server, browser):
    phone = Handset(server.issuer).enrol(server.invite("ada")["link"])
    browser.open(server.issuer)
    browser.click("Sign in with your phone")
    browser.type("push-username", "Ada")
    browser.click("Send a notification")
    browser.see("it has been asked")
    phone.call("deny", id=phone.call("pending")["operations"][0]["id"])
    browser.see("turned down on the phone")
    browser.click("Send a notification")
    number = number_on(browser)
    phone.approve(id=phone.call("pending")["operations"][0]["id"], number=number)
    browser.see("Signed in as ada")


def test_the_account_page_adds_and_revokes_a_phone(server, browser, scan):
    browser.driver.remove_virtual_authenticator()
    options = VirtualAuthenticatorOptions(has_resident_key=True, has_user_verification=True, is_user_verified=True)
    synced = {"transport": "internal", "defaultBackupEligibility": True, "defaultBackupState": True}
    options.to_dict = lambda usual=options.to_dict(): usual | synced  # noqa: B008
    browser.driver.add_virtual_authenticator(options)
    browser.enrol(server.invite("ada")["link"])
    browser.click("Continue")
    browser.sign_in()

    browser.click("Add a phone")
    withdrawn = scan()
    browser.click("Cancel")
    browser.click("Add a phone")
    phone = Handset(server.issuer, "<b>Pixel</b>")
    assert phone.call("open", token=token_of(withdrawn))["error"] == "cancelled"
    phone.enrol(scan())
    browser.click("Revoke: <b>Pixel</b>")
    browser.click("Revoke")
    browser.see("A synced passkey belongs to no single device")
    assert phone.call("pending")["error"] == "device_revoked"


def test_without_the_passkey_fallback_a_link_offers_only_the_app(serve, browser, scan):
    link = serve({"phone": {"require_attestation": True}}).invite("ada")["link"]
    browser.open(link)
    browser.see("Set up your phone")
    assert scan() == link
    assert "Create a passkey" not in browser.text


def test_a_passkey_from_a_link_needs_the_separate_code(server, browser):
    invitation = server.admin("POST", f"/users/{server.invite('ada')['id']}/invitations", {"with_code": True}).json()
    browser.open(invitation["link"])
    browser.see("The code that you got separately")
    browser.type("code", "AAAA-AAAA")
    browser.click("Create a passkey")
    browser.see("That code is wrong")
    browser.type("code", invitation["code"].lower())
    browser.click("Create a passkey")
    browser.see("Your passkey is ready")
