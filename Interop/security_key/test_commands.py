"""The commands that manage a key, and what they say about a key that misbehaves."""

import contextlib
import signal
import socket
import subprocess
import threading

import pytest

from security_key.relying_party import PIN, register, sign_in


def test_info_and_list(key):
    info = key.json("info")
    assert (info["versions"][-1], info["pin_set"], info["pin_protocols"]) == ("FIDO_2_1", False, [2, 1])
    assert "not set" in key.run("info").stdout
    assert [entry["device"] for entry in key.json("list")["keys"]] == [key.device]


def test_pin(key):
    assert "differ" in key.run("pin", typed="abcd\nabce\n", status=1).stderr
    assert "at least 4" in key.run("pin", new_pin="123", status=1).stderr
    assert "63 bytes" in key.run("pin", new_pin="x" * 64, status=1).stderr
    assert key.json("pin", typed="abcd\nabcd\n") == {"pin": "set"}
    assert "7 attempts are left" in key.run("pin", pin="wrong", new_pin=PIN, status=1).stderr
    assert "LATCHKEY_NEW_PIN" in key.run("pin", pin="abcd", status=1).stderr
    assert key.json("pin", pin="abcd", new_pin=PIN) == {"pin": "changed"}
    assert key.json("credentials", typed=f"wrong\n{PIN}\n") == {"credentials": []}


def test_a_wrong_pin_in_the_environment_costs_one_attempt(key):
    key.run("pin", pin=PIN)
    assert "secret-one" not in key.run("credentials", pin="secret-one", status=1).stderr
    assert key.json("info")["pin_attempts_left"] == 7
    key.run("credentials", pin="secret-two", status=1)
    assert "remove the security key" in key.run("credentials", pin="secret-three", status=1).stderr


def test_credentials_are_listed_as_text_and_deleted_after_asking(key):
    register(key, "ada\x1b[2J")
    assert "ada\\u{1b}[2J" in key.run("credentials", pin=PIN).stdout
    [stored] = key.json("credentials", pin=PIN)["credentials"]
    assert stored["rp_id"] == "example.com"
    key.run("credentials", "--delete", stored["id"], pin=PIN, status=1)
    key.run("credentials", "--delete", "AAAA", "--yes", pin=PIN, status=1)
    key.run("credentials", "--delete", stored["id"], pin=PIN, typed="y\n")
    assert key.json("credentials", pin=PIN) == {"credentials": []}


def test_reset_asks_first(key):
    made = register(key)
    for typed in ("", "\n", "no\n"):
        assert "nothing was changed" in key.run("reset", typed=typed, status=1).stderr
    sign_in(key, made)
    key.run("reset", typed="y\n")
    assert key.json("info")["pin_set"] is False
    assert key.json("reset", "--yes") == {"reset": True}


def test_another_sites_rp_id_is_refused(key):
    options = '{"challenge": "AQ", "rpId": "bank.example"}'
    assert "may not use the RP ID" in key.ceremony("get", options, status=1).stderr


@pytest.mark.parametrize("device", ["udp", "udp:", "udp:0", "udp:65536", "udp:127.0.0.1:1", "usb:1"])
def test_a_wrong_device_is_wrong_usage(key_command, device):
    assert "--device must be" in key_command(device).run("info", status=2).stderr


@pytest.mark.parametrize(
    "arguments", [[], ["--udp", "x"], ["--udp", "0", "--vpcd", "0"], ["--udp", "0", "--model", "x"]]
)
def test_emulate_wants_one_port(key_command, arguments):
    key_command().run("emulate", *arguments, status=2)


def test_emulate_keeps_its_port_to_itself(key_command, emulate):
    assert "cannot listen" in key_command().run("emulate", "--udp", str(emulate()), status=1).stderr


def test_hidapi(key_command, emulate, fake_hidapi):
    key = key_command(f"hid:{emulate()}", LD_PRELOAD=fake_hidapi)
    sign_in(key, register(key))
    assert "cannot open" in key_command("hid:missing", LD_PRELOAD=fake_hidapi).run("info", status=1).stderr


CHANNEL = b"\1\2\3\4"


def packet(body, channel=CHANNEL):
    return (channel + body).ljust(64, b"\0")


@contextlib.contextmanager
def listening():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(30)
        yield server, f"udp:{server.getsockname()[1]}"


def grant_channel(server):
    """Returns the client's address once it has sent its first request."""
    request, sender = server.recvfrom(64)
    server.sendto(packet(b"\x86\0\x11" + request[7:15] + CHANNEL + b"\2\0\0\0\4", b"\xff" * 4), sender)
    server.recvfrom(64)
    return sender


def test_an_interrupt_cancels_the_request_on_the_key(binary):
    with listening() as (server, device), subprocess.Popen([binary, "key", "info", "--device", device]) as command:
        grant_channel(server)
        command.send_signal(signal.SIGINT)
        server.settimeout(5)
        assert server.recv(64) == packet(b"\x91")
        assert command.wait() == 1


@contextlib.contextmanager
def bad_key(replies, repeat):
    """Grants a channel, then answers the first request with these datagrams."""
    stop = threading.Event()

    def serve(server):
        sender = grant_channel(server)
        while True:
            for reply in replies:
                server.sendto(reply, sender)
            if not repeat or stop.wait(0.05):
                return

    with listening() as (server, device):
        thread = threading.Thread(target=serve, args=[server])
        thread.start()
        try:
            yield device
        finally:
            stop.set()
            thread.join()


@pytest.mark.parametrize(
    ("replies", "repeat", "message"),
    [
        ([b""], False, "wrong length"),
        ([packet(b"\x90\0\1") + b"\0"], False, "wrong length"),
        ([packet(b"\x90\xff\xff")], False, "wrong length"),
        ([packet(b"\x90\1\0"), packet(b"\1")], False, "out of order"),
        ([packet(b"\x90\0\1\xf3")], False, "status 0xf3"),
        ([packet(b"\xbb\0\1\2")], True, "did not answer in time"),
    ],
    ids=["short", "long", "oversized", "out of order", "unknown status", "endless"],
)
def test_a_bad_key_gives_a_clear_error(key_command, replies, repeat, message):
    with bad_key(replies, repeat) as device:
        assert message in key_command(device).run("info", status=1).stderr
