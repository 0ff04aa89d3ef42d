"""Glewlwyd is an independent judge of our DPoP proofs, pushed requests and device grant."""

import base64
import json

import pytest
from support.glewlwyd import IS_UNPACKED, serving

pytestmark = pytest.mark.skipif(not IS_UNPACKED, reason="run Scripts/unpack-glewlwyd.sh first")


@pytest.fixture(scope="module")
def glewlwyd(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("glewlwyd")) as provider:
        yield provider


@pytest.mark.parametrize("flags", [[], ["--no-par"], ["--dpop"]], ids=["pushed", "plain", "dpop"])
def test_signs_in_and_refreshes(cli, glewlwyd, flags):
    cli.login(glewlwyd.issuer, "--scope=openid", f"--redirect-uri={glewlwyd.redirect}", *flags, browse=glewlwyd.browse)
    subject = cli.json("whoami")["sub"]
    tokens = [cli.json("token"), cli.json("token", "--refresh"), cli.json("token", "--refresh")]
    assert len({token["access_token"] for token in tokens}) == 3
    claims = json.loads(base64.urlsafe_b64decode(tokens[-1]["access_token"].split(".")[1] + "=="))
    assert ("cnf" in claims) == ("--dpop" in flags)
    assert cli.json("whoami")["sub"] == subject


def test_the_device_grant_signs_in(cli, glewlwyd):
    process = cli.start("login", "--issuer", glewlwyd.issuer, "--scope=openid", "--device-code")
    glewlwyd.browse(cli.printed_url(process))
    assert cli.finish(process).startswith("Signed in")
    assert cli.json("whoami")["sub"]
