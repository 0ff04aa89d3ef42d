"""The PC/SC transport against pcscd and vsmartcard's virtual reader.

The reader listens on every address, so both run only in a network namespace with a /run of its own.
"""

import shutil
import subprocess
from pathlib import Path

import pytest
from support.server import wait_until

from security_key.relying_party import PIN, register, sign_in

DRIVER = Path("/usr/lib/pcsc/drivers/serial/libifdvpcd.so")
PORT = 35963
READER = "pcsc:Virtual PCD 00 00"
UNSHARE = ["unshare", "--user", "--map-root-user", "--net", "--mount", "sh", "-ec"]
# Real readers are hidden as well.
ISOLATE = """
ip link set lo up
mount -t tmpfs none /run
mkdir /run/pcscd
if [ -d /dev/bus/usb ]; then mount -t tmpfs none /dev/bus/usb; fi
"""


@pytest.fixture
def enter(spawn):
    """A prefix that runs a command inside a new namespace."""
    if not all(map(shutil.which, ["unshare", "nsenter", "ip", "pcscd"])) or not DRIVER.exists():
        pytest.skip("needs util-linux, iproute2, pcscd and vsmartcard-vpcd")
    trial = subprocess.run([*UNSHARE, ISOLATE], capture_output=True, text=True)
    if trial.returncode != 0:
        pytest.skip(f"no namespace can be made here: {trial.stderr.strip()}")
    holder = spawn(*UNSHARE, ISOLATE + "echo isolated; exec sleep 300")
    assert holder.stdout.readline() == "isolated\n"
    return ["nsenter", "--target", str(holder.pid), "--user", "--net", "--mount", "--preserve-credentials"]


@pytest.fixture
def insert_card(binary, spawn, enter, tmp_path):
    """Starts pcscd, and returns a function that puts a software key in its reader."""
    settings = tmp_path / "readers"
    settings.mkdir()
    (settings / "vpcd").write_text(
        f'FRIENDLYNAME "Virtual PCD"\nDEVICENAME /dev/null:{PORT:#x}\nLIBPATH {DRIVER}\nCHANNELID {PORT:#x}\n'
    )
    spawn(*enter, "pcscd", "--foreground", "--config", str(settings))
    wait_until(lambda: subprocess.run([*enter, "test", "-S", "/run/pcscd/pcscd.comm"]).returncode == 0, "pcscd")
    wait_until(lambda: str(PORT) in subprocess.check_output([*enter, "ss", "-ltn"], text=True), "the reader")

    def insert(model, key):
        card = spawn(*enter, binary, "key", "emulate", "--vpcd", str(PORT), "--model", model)
        wait_until(lambda: READER in [entry["device"] for entry in key.json("list")["keys"]], "the card")
        return card

    return insert


@pytest.fixture
def any_key(key_command, enter, fake_hidapi):
    """The commands without --device, where they can find only the test's own keys."""
    return key_command(prefix=enter, LD_PRELOAD=fake_hidapi)


def test_a_key_on_a_reader(insert_card, any_key, key_command, enter):
    assert "no security key was found" in any_key.run("info", status=1).stderr
    card = insert_card("ctap2.1", any_key)
    key = key_command(READER, prefix=enter)
    made = register(key, algorithm=-257)
    sign_in(any_key, made)
    sign_in(key, register(key, passkey=False), passkey=False)
    assert [stored["user_name"] for stored in key.json("credentials", pin=PIN)["credentials"]] == ["ada"]
    assert "cannot use the reader" in key_command("pcsc:other", prefix=enter).run("info", status=1).stderr

    card.kill()
    card.wait()
    error = key.run("info", status=1).stderr
    assert "removed" in error or "cannot use the reader" in error


def test_a_u2f_card(insert_card, any_key):
    insert_card("u2f", any_key)
    sign_in(any_key, register(any_key, passkey=False), passkey=False)


def test_two_keys_are_listed_and_neither_is_guessed(insert_card, key_command, enter, fake_hidapi):
    key = key_command(prefix=enter, LD_PRELOAD=fake_hidapi, FAKE_HID_PORT="9000")
    insert_card("ctap2.1", key)
    assert [entry["device"] for entry in key.json("list")["keys"]] == ["hid:9000", READER]
    assert "Acme Clé \\u{1b}[2J" in key.run("list").stdout
    assert "several keys" in key.run("reset", "--yes", status=1).stderr


def test_no_service_means_no_readers(any_key):
    assert any_key.json("list") == {"keys": []}
