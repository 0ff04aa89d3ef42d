"""A stranger's package that uses only LatchkeyKit, built where the server's libraries cannot be found."""

import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from joserfc import jwt
from joserfc.jwk import KeySet
from support.manual import ROOT, blocks
from support.server import clean_environment, wait_until

# Every library of the server and of the security keys. The SDK needs OpenSSL, libcurl and libpsl.
PACKAGES = ["libmicrohttpd", "libgnutls28", "libsqlite3", "libpq", "libqrencode", "libutf8proc", "zlib1g"]
PACKAGES += ["libhidapi", "libpcsclite"]
SDK_LIBRARIES = {"libcrypto", "libssl", "libcurl", "libpsl"}
RUNTIME = r"libswift.*|lib_?Foundation.*|libdispatch|libBlocksRuntime|libc|libm|ld-linux.*"

# An overlay takes the deletions, so that they happen only in this mount namespace.
WITHOUT = """
mkdir upper work
mount -t overlay overlay -o "lowerdir=/usr,upperdir=$PWD/upper,workdir=$PWD/work" /usr
xargs rm -f <hidden
if echo '#include <sqlite3.h>' | cc -E - >/dev/null 2>&1 || pkg-config libpq; then exit 1; fi
exec "$@"
"""


@pytest.fixture(scope="module")
def orders(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    listed = subprocess.check_output(["dpkg-query", "--listfiles", *(f"{name}-dev" for name in PACKAGES)], text=True)
    (folder / "hidden").write_text("\n".join(re.findall(r"^/usr/\S+\.(?:h|pc|so|a)$", listed, re.M)))
    (folder / "build").mkdir()
    build = [ROOT / "Scripts/build-example.sh", "CommandLine", binary, "build"]
    command = ["unshare", "--mount", "--propagation", "private", "sh", "-ec", WITHOUT, "sh", *build]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return f"{done.stdout.strip()}/orders"


@pytest.fixture
def api():
    """Answers with the Authorization header that it got."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/orders" else 404)
            self.end_headers()
            self.wfile.write(self.headers["Authorization"].encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever).start()
        yield f"http://127.0.0.1:{listener.server_port}"
        listener.shutdown()


def test_it_loads_none_of_the_servers_libraries(orders):
    needed = re.findall(r"\(NEEDED\).*\[(.*?)\.so", subprocess.check_output(["readelf", "-d", orders], text=True))
    assert {name for name in needed if not re.fullmatch(RUNTIME, name)} == SDK_LIBRARIES
    loaded = subprocess.check_output(["ldd", orders], text=True)
    assert re.findall("microhttpd|sqlite|libpq|qrencode|utf8proc|hidapi|pcsclite|not found", loaded) == []


@pytest.mark.parametrize("way", ["browser", "device code"])
def test_it_signs_in_as_the_guide_says_and_stays_signed_in(orders, api, serve, browser, tmp_path, way):
    entry = blocks(ROOT / "docs/guides/command-line.md", "json5")[0].replace("https://api.example.com", api)
    server = serve(json.loads(f"{{{entry}}}"))
    user = server.invite("ada")
    browser.enrol(user["link"])
    command = [orders, server.issuer, api, *(["--device-code"] if way == "device code" else [])]
    environment, prompts = clean_environment(HOME=str(tmp_path)), tmp_path / "prompts"
    with (
        prompts.open("w") as stream,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=stream, text=True) as tool,
    ):
        try:
            words = wait_until(prompts.read_text, "the prompt").split()
            browser.open(words[-1])
            browser.sign_in()
            if way == "device code":
                browser.type("user_code", words[1])
                browser.click("Continue")
            browser.see("Continue to Orders?")
            browser.click("Continue")
            scheme, token = tool.communicate(timeout=30)[0].split()
        finally:
            tool.kill()
    keys = KeySet.import_key_set(server.http.get(server.metadata["jwks_uri"]).json())
    claims = jwt.decode(token, keys).claims
    assert (scheme, claims["sub"], claims["aud"]) == ("DPoP", user["id"], api) and "orders" in claims["scope"].split()
    assert subprocess.check_output(command, env=environment, text=True, timeout=30).split() == [scheme, token]
