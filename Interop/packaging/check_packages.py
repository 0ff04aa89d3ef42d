"""Installs what `make dist` made into a minimal Debian of each release, which has neither Swift nor the checkout."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from urllib.parse import urljoin

import pytest
import requests
from support.manual import ROOT, blocks, check_installed
from support.server import free_port, wait_until

DIST = ROOT / ".build/dist"
RELEASES = {"12": "bookworm", "13": "trixie"}
APT = "apt-get -qq -y --no-install-recommends"


class Debian:
    def __init__(self, root):
        self.root = root
        self.log = root / "log"

    def command(self, script):
        # The mounts end with the command, so none is left in a folder that is later removed.
        mounting = 'mount -t proc proc "$0/proc" && exec chroot "$0" "$@"'
        variables = [f"{name}={value}" for name, value in os.environ.items() if name.lower().endswith("_proxy")]
        variables += ["PATH=/usr/local/bin:/usr/sbin:/usr/bin", "DEBIAN_FRONTEND=noninteractive"]
        return ["unshare", "--mount", "sh", "-c", mounting, self.root, "env", "-i", *variables, "bash", "-ec", script]

    def run(self, script):
        done = subprocess.run(self.command(script), capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    @contextlib.contextmanager
    def serving(self, script):
        """Yields the server's process ID."""
        log = self.log
        with log.open("w") as stream, subprocess.Popen(self.command(script), stdout=stream, stderr=stream) as server:
            try:
                wait_until(lambda: '"ready"' in log.read_text() or server.poll() is not None, "the server")
                assert server.poll() is None, log.read_text()
                yield server.pid
            finally:
                server.send_signal(signal.SIGTERM)
        assert server.returncode == 0, log.read_text()


@pytest.fixture(params=RELEASES)
def debian(request, tmp_path):
    assert os.geteuid() == 0, "make distcheck needs root"
    suite = RELEASES[request.param]
    base, root = ROOT / f".build/debian-{suite}.tar", tmp_path / "debian"
    root.mkdir(mode=0o755)
    if base.exists():
        subprocess.run(["tar", "-xf", base, "-C", root], check=True)
    else:
        subprocess.run(["debootstrap", "--variant=minbase", suite, root], check=True)
        shutil.rmtree(root / "var/cache/apt")
        subprocess.run(["tar", "-cf", f"{base}.new", "-C", root, "."], check=True)
        os.rename(f"{base}.new", base)
    assert (root / "etc/debian_version").read_text().startswith(request.param + ".")
    # It reaches Debian's archive as this machine does.
    for name in ["hosts", "resolv.conf"]:
        shutil.copy(f"/etc/{name}", root / "etc")
    (root / "etc/apt/apt.conf.d/host").write_bytes(subprocess.check_output(["apt-config", "dump", "Acquire"]))
    (root / "etc/dpkg/dpkg.cfg.d/throwaway").write_text("force-unsafe-io\n")
    shutil.copytree(DIST, root / "dist")
    system = Debian(root)
    system.run(f"cd /dist; sha256sum --check SHA256SUMS; {APT} update")
    yield system
    shutil.rmtree(root)


@pytest.fixture
def version(binary):
    return subprocess.check_output([binary, "--version"], text=True).split()[1]


def installing(what):
    """The manual's own commands."""
    [block] = [block for block in blocks(ROOT / "docs/guides/production.md", "sh") if what in block]
    return "cd /dist\n" + block.replace("sudo ", "").replace("apt-get", APT)


def see_pages_and_sign_in(debian, issuer, latchkey):
    http = requests.Session()
    http.trust_env = False
    assert http.get(f"{issuer}/.well-known/openid-configuration").json()["issuer"] == issuer
    assets = set()
    for path in ["/", "/go", "/recovery", "/account", "/admin"]:
        page = http.get(issuer + path)
        assert page.status_code == 200 and "<main" in page.text, path
        assets.update(re.findall(r'(?:src|href)="([^"]+\.(?:js|css|svg)\b[^"]*)"', page.text))
    assert len(assets) > 2
    for path in assets:
        asset = http.get(urljoin(issuer, path))
        assert asset.status_code == 200 and asset.content, path
    debian.run(f"{latchkey} user add ada")
    link = re.search(r"http\S+", debian.run(f"{latchkey} user invite ada"))[0]
    phone = "export LATCHKEY_HOME=/root/phone LATCHKEY_PIN=739154"
    assert "ada" in debian.run(f"{phone}; latchkey app enrol {link} >&2; latchkey app signin >&2; latchkey whoami")


def test_the_deb(debian, version):
    debian.run(installing(".deb"))
    assert debian.run("latchkey --version; dpkg-query -Wf '${Version}' latchkey").split()[1:] == [version] * 2
    assert debian.run("dpkg --verify latchkey") == ""
    check_installed(debian.root / "usr")
    assert debian.run("stat -c '%U:%G %a' /etc/latchkey /var/lib/latchkey").splitlines() == [
        "root:latchkey 750",
        "latchkey:latchkey 700",
    ]

    issuer, settings = f"http://localhost:{free_port()}", debian.root / "etc/latchkey/latchkey.json"
    settings.write_text(settings.read_text().replace('// "issuer": "https://id.example.com"', f'"issuer": "{issuer}"'))
    unit = dict(re.findall(r"^(\w+)=(.*)", (debian.root / "lib/systemd/system/latchkey.service").read_text(), re.M))
    as_user = f"setpriv --reuid {unit['User']} --regid {unit['User']} --init-groups"
    latchkey = f"cd /etc/latchkey; {as_user} latchkey"
    debian.run(f"{latchkey} check")
    with debian.serving(f"exec {as_user} env {unit['Environment']} {unit['ExecStart']}") as pid:
        debian.run(f"{as_user} env MAINPID={pid} {unit['ExecReload']}")
        wait_until(lambda: "reload" in debian.log.read_text(), "the reload")
        see_pages_and_sign_in(debian, issuer, latchkey)
        debian.run(f"{latchkey} backup /var/lib/latchkey/nightly.backup")

    debian.run(f"{APT} reinstall /dist/*.deb; {APT} remove latchkey")
    assert issuer in settings.read_text()
    debian.run(f"{APT} purge latchkey")
    assert debian.run("find / -xdev -name '*latchkey*' -prune -not -path '/dist/*'").split() == ["/var/lib/latchkey"]
    assert (debian.root / "var/lib/latchkey/secret").exists()


def test_the_tarball(debian, version):
    assert len(list(DIST.glob(f"latchkey-{version}-linux-*.tar.gz"))) == 1
    debian.run(installing(".tar.gz"))
    check_installed(debian.root / "usr/local")
    debian.run("cd /etc/latchkey; setpriv --reuid latchkey --regid latchkey --init-groups latchkey check")
    issuer = f"http://localhost:{free_port()}"
    latchkey = f"mkdir -p /srv/any; cd /srv/any; export LATCHKEY_ISSUER={issuer}; exec latchkey"
    with debian.serving(f"{latchkey} serve"):
        see_pages_and_sign_in(debian, issuer, latchkey)


def test_lintian_finds_nothing():
    command = ["lintian", "--allow-root", "--fail-on", "error,warning", *DIST.glob("*.deb")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_install_and_uninstall(binary, tmp_path, version):
    def make(target, *more):
        subprocess.run(["make", "-C", ROOT, target, f"BINARY={binary}", *more], check=True)

    prefix = tmp_path / "a prefix"
    make("install", f"PREFIX={prefix}")
    assert version in subprocess.check_output([prefix / "bin/latchkey", "--version"], text=True)
    unit = prefix / "lib/systemd/system/latchkey.service"
    verified = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert verified.returncode == 0 and "latchkey" not in verified.stderr, verified.stderr
    make("uninstall", f"PREFIX={prefix}")

    make("install", f"DESTDIR={tmp_path}")
    assert str(tmp_path) not in (tmp_path / "usr/local/lib/systemd/system/latchkey.service").read_text()
    make("uninstall", f"DESTDIR={tmp_path}")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []
