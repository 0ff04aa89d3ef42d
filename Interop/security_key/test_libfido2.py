"""Yubico's C library drives the software key."""

import subprocess

import pytest


@pytest.fixture(scope="module")
def driver(compile_c):
    return compile_c("libfido2_driver.c", "-lfido2")


@pytest.mark.parametrize("model", ["ctap2.1", "fingerprint", "ctap2.0", "u2f"])
def test_pin_credentials_and_hmac_secret(driver, emulate, model):
    done = subprocess.run([driver, str(emulate(model)), model], capture_output=True, text=True, timeout=60)
    assert (done.stderr, done.stdout) == ("", "done\n")
