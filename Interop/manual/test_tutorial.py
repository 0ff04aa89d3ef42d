"""Follows docs/tutorial.md as it is printed, but for its two ports, and then makes a newcomer's mistakes."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support.manual import ROOT
from support.server import clean_environment, free_port, wait_until

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
STEPS, _, TROUBLES = TUTORIAL.partition("## If something goes wrong")
PROMPT = "[y/N] "


def as_pattern(shown):
    """An ellipsis stands for a part of a line, or on a line of its own for any lines."""
    lines = shown.splitlines(keepends=True)
    return "".join(r"(?:.*\n)*" if line == "…\n" else re.escape(line).replace("…", ".+") for line in lines)


class Terminal:
    """A shell that keeps its folder, variables and jobs from one command to the next."""

    def __init__(self, home, name, binary):
        self.screen, self.status = home / f"{name}.screen", home / f"{name}.status"
        environment = {name: value for name, value in clean_environment().items() if "proxy" not in name.lower()}
        environment |= {"HOME": str(home), "PATH": f"{binary.parent}:{os.environ['PATH']}", "XDG_STATE_HOME": ""}
        with self.screen.open("a") as screen:
            self.shell = subprocess.Popen(
                ["bash"],
                cwd=home,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=screen,
                stderr=screen,
                text=True,
                start_new_session=True,
            )

    def type(self, text):
        self.shell.stdin.write(text)
        self.shell.stdin.flush()

    def start(self, commands):
        self.screen.write_text("")
        self.status.write_text("")
        # In braces, the shell reads all of it first, and leaves what is typed later to the commands.
        self.type(f"{{ {commands}\n}}; echo $? >{shlex.quote(str(self.status))}\n")

    def run(self, commands):
        """Returns the exit status and the output. It agrees when it is asked, and shows that as a terminal would."""
        self.start(commands)
        while not self.status.read_text():
            wait_until(lambda: self.status.read_text() or self.output.endswith(PROMPT), commands)
            if self.output.endswith(PROMPT):
                with self.screen.open("a") as screen:
                    screen.write("y\n")
                self.type("y\n")
        return int(self.status.read_text()), self.output

    @property
    def output(self):
        return self.screen.read_text(errors="replace")

    def close(self):
        os.killpg(self.shell.pid, signal.SIGKILL)
        self.shell.communicate()


class Reader:
    def __init__(self, home, binary):
        (home / "bin").mkdir()
        (home / "bin/latchkey").symlink_to(Path(binary).resolve())
        # Curl shows its progress wherever its output is not a terminal.
        (home / ".curlrc").write_text("no-progress-meter\n")
        self.folder = home / "latchkey-tutorial"
        self.ports = {"8470": str(free_port()), "8471": str(free_port())}
        self.first, self.second = (Terminal(home, name, home / "bin/latchkey") for name in ["first", "second"])

    def here(self, text):
        return re.sub("847[01]", lambda port: self.ports[port[0]], text)

    def follow(self, page):
        """Saves each file and runs each command, whose output must be the block of text below it, or else nothing."""
        terminal = self.first
        steps = re.findall(r"(.*?)^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", self.here(page), re.S | re.M)
        for prose, language, block, shown in steps:
            if language != "sh":
                (self.folder / re.findall(r"Save .*? as `(.+?)`", prose)[-1]).write_text(block)
            elif block == "latchkey serve\n":
                terminal.start(block)
                wait_until(lambda: "The console is" in self.first.output or self.first.status.read_text(), block)
                assert re.fullmatch(as_pattern(shown), terminal.output), terminal.output
                terminal = self.second
            else:
                status, _ = terminal.run(block)
                if block.endswith("&\n"):
                    wait_until(lambda: self.second.output.endswith("\n"), block)
                assert status == 0 and re.fullmatch(as_pattern(shown), terminal.output), block + terminal.output

    def meets(self, commands):
        """Runs them apart from the terminal's own folder and variables, and returns what they print."""
        return self.second.run(f"({self.here(commands)})")[1]

    def close(self):
        self.first.close()
        self.second.close()


def test_the_tutorial_works_as_it_is_printed(binary, tmp_path):
    reader = Reader(tmp_path, binary)
    try:
        reader.follow(STEPS)
        (reader.folder / "keys.json").write_text('{"keys": []}')
        assert "Save the keys again" in reader.meets("latchkey verify receipt receipt.jws --jwks keys.json")
        wait_until(lambda: "(7)" in reader.meets("curl http://localhost:8471/balance"), "the bank to close")
    finally:
        reader.close()


@pytest.fixture(scope="module")
def reader(binary, tmp_path_factory):
    """One who has come as far as the payment. No mistake below changes that."""
    reader = Reader(tmp_path_factory.mktemp("reader"), binary)
    try:
        reader.follow(STEPS.partition("## 6. ")[0])
        yield reader
    finally:
        reader.close()


ELSEWHERE = "cd $(mktemp -d -p ~)"
AS_ADA = '-H "Authorization: Bearer $(latchkey token)"'
INVITE = "latchkey user invite ada 2>/dev/null --client"


def serving(change):
    """Starts a server on a spoilt copy of the settings."""
    return f"{ELSEWHERE}; cp ~-/bank.secret .; sed '{change}' ~-/latchkey.json >latchkey.json; latchkey serve"


# The commands, the cause that they must name, and the next step that they must give.
MISTAKES = {
    "the server's port in use": ("latchkey serve", "Address already in use", "another port in the setting issuer"),
    "the bank's port in use": ("python3 bank.py", "Address already in use", "or change PORT"),
    "a misspelt setting": (serving("s/issuer/isuer/"), "isuer is not known; did you mean", "issuer?"),
    "a misspelt setting of a client": (serving("s/scopes/scope/"), "clients[0].scope is not known", "mean scopes?"),
    "a missing comma": (serving("s/true,/true/"), "the JSON is not valid at line 6", "expected a comma"),
    "an issuer without a scheme": (serving("2s|http://||"), "issuer is wrong", "like http://localhost:"),
    "no secret": (serving("s/bank.secret/none/"), "client_secret_file is wrong", "put a file there"),
    "the wrong folder": (
        f"{ELSEWHERE}; latchkey user add bob",
        "admin-token: No such file",
        "Run this in the folder in which 'latchkey serve' has started",
    ),
    "another server's token": (
        f"LATCHKEY_ADMIN_TOKEN={'x' * 32} latchkey user add bob",
        "the admin token is wrong",
        "Run this in the folder of the server that is running",
    ),
    "a user twice": ("latchkey user add ada", "another user has this username", "Choose another name"),
    "a misspelt user": ("latchkey user invite adda", "there is no user adda", "'latchkey user list'"),
    "a misspelt client": (
        "latchkey user invite ada --client bank",
        "the server has no client bank",
        "check its spelling",
    ),
    "the API for the app": ("latchkey user invite ada --client bank-api", "first-party client", "set first_party"),
    "a setting with a dot": (
        serving('2s/^/"lifetimes.refresh_token": 60,/'),
        "lifetimes.refresh_token must be nested",
        '"lifetimes": {"refresh_token": ...}',
    ),
    "no settings file": (
        f"{ELSEWHERE}; latchkey serve --listen 127.0.0.1:{free_port()} >out 2>&1 & "
        "until grep -q 'Open this link' out || ! kill -0 $!; do sleep 0.1; done; kill $!; cat out",
        "There is no latchkey.json in this folder",
        "the defaults are in use",
    ),
    "a phone that was invited for no app": (
        'export LATCHKEY_HOME=~/eve; latchkey user add eve; latchkey app enrol "$(latchkey user invite eve)" '
        "&& latchkey app signin --scope payments",
        "the client latchkey-cli may not have the scope payments",
        "use another client",
    ),
    "a user who exists, in a file": (
        "printf 'username\\nada\\n' >~/users.csv; latchkey user import ~/users.csv",
        "has a user with this username already",
        "import with --update",
    ),
    "a misspelt event": ("latchkey audit --event device.revoke", "No event is called device.revoke", "events.md"),
    "the bank for the issuer": (
        "latchkey user list --issuer http://localhost:8471",
        "not as Latchkey does",
        "Check the issuer's port",
    ),
    "the bank for the issuer, at a sign-in": (
        "latchkey app signin --issuer http://localhost:8471 --client bank-app",
        "gave status 401",
        "Check the issuer's port",
    ),
    "an issuer with a path": (
        "latchkey login --no-browser --issuer http://localhost:8470/admin/x",
        "nothing at this address",
        "Check the issuer's port and path",
    ),
    "another name for the issuer": (
        "latchkey app signin --issuer http://127.0.0.1:8470",
        "the provider calls itself http://localhost:8470",
        "spell the issuer as it does",
    ),
    "another name for the issuer, at enrolment": (
        f'LATCHKEY_HOME=~/other latchkey app enrol "$({INVITE} bank-app)" --issuer http://127.0.0.1:8470',
        "'aud' must be",
        "give the app the issuer http://localhost:8470",
    ),
    "no link": ('latchkey app enrol ""', "not a Latchkey link", "give the whole link"),
    "a link that is cut short": ('latchkey app enrol "${LINK%???}"', "no such operation", "'latchkey user invite"),
    "a used link": ('latchkey app enrol "$LINK"', "has been used", "'latchkey user invite"),
    "an expired link": (
        f'LINK=$({INVITE} bank-app --expires-in 1); sleep 2; latchkey app enrol "$LINK"',
        "has expired",
        "'latchkey user invite",
    ),
    "another app's link": (f'latchkey app enrol "$({INVITE} latchkey-cli)"', "another app", "set LATCHKEY_HOME"),
    "a wrong PIN": ("LATCHKEY_PIN=739155 latchkey app signin", "the PIN is wrong", "Correct LATCHKEY_PIN"),
    "a new terminal": ("unset LATCHKEY_HOME; latchkey app approve", "this phone is not enrolled", "latchkey app enrol"),
    "a new terminal, for a token": ("unset LATCHKEY_HOME; latchkey token", "nobody is signed in", "app signin"),
    "a token without the scope": (
        'export LATCHKEY_HOME=~/bob; latchkey user add bob; latchkey app enrol "$(latchkey user invite bob)" '
        f"--client bank-app && latchkey app signin && curl http://localhost:8471/balance {AS_ADA}",
        "Sign in first",
        "with the scope payments",
    ),
    "a made-up token": (
        "curl http://localhost:8471/balance -H 'Authorization: Bearer x'",
        "Sign in first",
        "with the scope payments",
    ),
    "no payment": ("latchkey app approve", "nothing is waiting", "ask again"),
    "no receipt": (
        f"curl http://localhost:8471/receipt {AS_ADA} -o ~/early; curl http://localhost:8470/receipt-jwks -o ~/keys; "
        "latchkey verify receipt ~/early --jwks ~/keys",
        "Refused (malformed)",
        "Save the approval_receipt of an approved request",
    ),
    "no keys": ("latchkey verify receipt bank.py --jwks none", "cannot read none", "saved from receipt_jwks_uri"),
}
NOT_RUNNING = "Is the server running there?"


@pytest.mark.parametrize(("commands", "cause", "next_step"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_answered_with_what_to_do(reader, commands, cause, next_step):
    output = reader.meets(commands)
    assert reader.here(cause) in output and reader.here(next_step) in output, output


def test_without_the_server_each_step_says_to_start_it(binary, tmp_path):
    reader = Reader(tmp_path, binary)
    try:
        reader.follow(STEPS.partition("## 6. ")[0])
        os.killpg(reader.first.shell.pid, signal.SIGTERM)
        wait_until(lambda: "(7)" in reader.meets("curl http://localhost:8470/healthz"), "the server to stop")
        for command in ["user list", 'app enrol "$LINK"', "app signin", "app approve", "token --refresh", "whoami"]:
            assert f"{NOT_RUNNING} Start it, as with 'latchkey serve'" in reader.meets(f"latchkey {command}"), command
        assert "Check that Latchkey runs at" in reader.meets(f"curl http://localhost:8471/balance {AS_ADA}")
    finally:
        reader.close()


def test_the_table_of_troubles_quotes_real_messages():
    rows = re.findall(r"^\| (`.*?) \|", TROUBLES, re.M)
    quoted = {text for row in rows for text in re.findall("`(.*?)`", row)}
    causes = "\n".join([NOT_RUNNING, *(cause for _, cause, _ in MISTAKES.values())])
    of_the_system = {"latchkey: command not found", "error while loading shared libraries"}
    assert {text for text in quoted if text not in causes} == of_the_system


def building(folder, *, programs):
    """Runs `make run` where the PATH has no Swift, no apt and no sudo but these scripts."""
    for name in ["bash", "dirname", "env", "find", "grep", "uname"]:
        (folder / name).symlink_to(shutil.which(name))
    for name, script in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    command = [shutil.which("make"), "-C", ROOT, "run"]
    done = subprocess.run(command, env={"PATH": str(folder)}, capture_output=True, text=True)
    assert done.returncode != 0
    return done.stderr


DEBIAN_WITHOUT_SQLITE = {
    "swift": "exit 1",
    "dpkg-query": 'case "$*" in *libsqlite3-dev) exit 1;; esac; echo installed',
    "apt-get": "echo 'E: no network' >&2; exit 100",
}


@pytest.mark.parametrize(
    ("programs", "advice"),
    [
        ({}, "Swift is not on the PATH. Install Swift 6.3 from"),
        ({"swift": "exit 1"}, "install your system's equivalents of: g++"),
        (DEBIAN_WITHOUT_SQLITE | {"id": "echo 1000"}, "Run this as root, and then run make again: Scripts/install-"),
        (DEBIAN_WITHOUT_SQLITE | {"id": "echo 0"}, "apt-get update && apt-get install libsqlite3-dev\n"),
        (DEBIAN_WITHOUT_SQLITE | {"id": "echo 1000", "sudo": "exit 1"}, "apt-get install libsqlite3-dev\n"),
    ],
    ids=["no Swift", "not Debian", "no sudo", "apt fails", "sudo refuses"],
)
def test_a_missing_package_is_answered_with_what_to_do(tmp_path, programs, advice):
    assert advice in building(tmp_path, programs=programs)
