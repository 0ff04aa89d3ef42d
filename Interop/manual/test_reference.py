"""Holds the reference pages against the code, so that nothing is missing from them and nothing in them is stale."""

import functools
import json
import re
import subprocess
from collections import defaultdict

import pytest
from support.manual import ROOT, commands
from support.server import clean_environment
from support.sources import NUMBER, SOURCES, code_of, numbers_in, value

UNKNOWN = {"zzzzzzzz": 1}
# A section is read before its unknown members are reported, so it needs what it requires.
REQUIRED = {
    "clients": {"client_id": "app"},
    "clients.ios": {"team_id": "T", "bundle_id": "b"},
    "clients.android": {"package": "p", "certificate_sha256": "00" * 32},
    "trusted_issuers": {"issuer": "https://example.com", "jwks_uri": "https://example.com/jwks"},
    "webhooks": {"url": "https://example.com", "secret": "x" * 32},
    "phone.webhook": {"url": "https://example.com", "secret": "x" * 32},
    "phone.apns": {"team_id": "T", "key_id": "K", "key": "key.pem"},
    "phone.fcm": {"service_account": "account.json"},
}
# The security schemes of openapi.json that each caller of routes.md stands for.
SCHEMES = {
    "anyone": set(),
    "browser": set(),
    "app": set(),
    "client": {"client"},
    "confidential client": {"client"},
    "access token": {"accessToken"},
    "owner": {"accessToken", "cookie"},
    "invitation": {"enrolment"},
    "enrolment": {"enrolment", "accessToken", "cookie"},
}


def page(name):
    return (ROOT / f"docs/reference/{name}.md").read_text()


def rows(text, *headers):
    """The cells of each row, in the tables whose header starts with these cells."""
    tables = re.findall(rf"^\| {' . '.join(headers)} \|.*\n\|-.*\n((?:\|.*\n)+)", text, re.M)
    return [[cell.strip() for cell in line[1:-1].split("|")] for table in tables for line in table.splitlines()]


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


@functools.cache
def code(*modules):
    return "\n".join(code_of(path) for path in SOURCES if not modules or set(modules) & set(path.parts))


def source(name):
    [path] = [path for path in SOURCES if path.stem == name]
    return code_of(path)


def cases(text):
    """The raw value of each case of a Swift enum, by its name."""
    return {name: raw or name for name, raw in re.findall(r'^ +case (\w+)(?: = "(.+)")?$', text, re.M)}


def test_the_commands_are_those_of_the_help(binary):
    listed = {name.strip("`"): summary for name, summary in rows(page("commands"), "Command")}
    helps = [re.match(r"(.*)\n\nUsage: latchkey (.*) \[OPTIONS]", text) for text in commands(binary).values()]
    assert listed == {each[2]: each[1] for each in helps}


def test_the_variables_are_those_that_are_read():
    listed = {name for row in rows(page("settings") + page("commands"), "Variable") for name in quoted(row[0])}
    read = set(re.findall(r'"(LATCHKEY_[A-Z_]*[A-Z])"', code()))
    # That one is the setting clients, and so follows the general rule.
    assert {name for name in listed if name.startswith("LATCHKEY_")} == read - {"LATCHKEY_CLIENTS"}


def settings():
    """The default and the meaning of each setting, by its whole path."""
    return {
        prefix + name.replace("[]", ""): (default, meaning)
        for prefix, text in [("", page("settings")), ("clients.", page("clients"))]
        for names, default, meaning in rows(text, "Setting")
        for name in quoted(names)
    }


@pytest.fixture(scope="module")
def complaint(binary, tmp_path_factory):
    """What the binary says of a file in which one setting is an object with an unknown member."""
    folder = tmp_path_factory.mktemp("settings")
    generate = ["openssl", "genpkey", "-algorithm"]
    subprocess.run([*generate, "EC", "-pkeyopt", "ec_paramgen_curve:P-256", "-out", folder / "key.pem"], check=True)
    key = subprocess.run([*generate, "RSA"], capture_output=True, text=True, check=True).stdout
    account = {"project_id": "p", "client_email": "a@example.com", "token_uri": "https://example.com"}
    (folder / "account.json").write_text(json.dumps(account | {"private_key": key}))

    @functools.cache
    def ask(path):
        content = REQUIRED.get(path, {}) | UNKNOWN
        while path:
            path, _, name = path.rpartition(".")
            content = REQUIRED.get(path, {}) | {name: content}
        (folder / "latchkey.json").write_text(json.dumps(content))
        done = subprocess.run([binary, "check"], cwd=folder, env=clean_environment(), capture_output=True, text=True)
        return " ".join((done.stdout + done.stderr).split())

    return ask


def test_the_settings_are_those_that_the_binary_knows(complaint):
    def under(path):
        known = re.search(r"zzzzzzzz is not known; use one of (\w+(?:, \w+)*)", complaint(path))
        if not known:
            return {path}
        return {leaf for name in known[1].split(", ") for leaf in under(f"{path}.{name}".lstrip("."))}

    assert set(settings()) == under("")


def test_each_setting_has_its_range_and_its_choices(complaint):
    ranges, choices = {}, {}
    for path in settings():
        # A bound of more digits is only that of the integer's type.
        if found := re.search(r"a whole number from (\d+) to (\d{1,12})\b", complaint(path)):
            ranges[path] = found.groups()
        if found := re.search(r"must be .*?one of ([^ ,]+(?:, [^ ,]+)+)", complaint(path)):
            choices[path] = set(found[1].split(", "))
    stated = {path: re.search(r"From (\d+) to (\d+)\.", row[1]) for path, row in settings().items()}
    assert {path: found.groups() for path, found in stated.items() if found} == ranges
    unnamed = {path: names - set(quoted(" ".join(settings()[path]))) for path, names in choices.items()}
    assert len(choices) > 8 and {path: names for path, names in unnamed.items() if names} == {}


def test_each_default_that_is_a_number_or_a_truth_value_is_the_sources():
    """Where the fallback is not written beside the setting's name, a figure must at least be in the same file."""
    readers = {path: code_of(path) for path in SOURCES if path.parent.match("LatchkeyServer/Settings")}
    fallbacks = defaultdict(set)
    pattern = rf'\("(\w+)", .*\) (?:\?\? (true|false|{NUMBER})|== true)'
    for name, text in re.findall(pattern, "".join(readers.values())):
        fallbacks[name].add(value(text) if text[:1].isdigit() else text or "false")
    verdicts = {}
    for path, (default, _) in settings().items():
        name = path.rpartition(".")[2]
        if figure := re.match(r"\d+", default):
            nearby = {number for file, text in readers.items() if f'"{name}"' in text for number in numbers_in(file)}
            verdicts[path] = int(figure[0]) in (fallbacks[name] or nearby)
        elif default in ("`true`", "`false`") and fallbacks[name]:
            verdicts[path] = default.strip("`") in fallbacks[name]
    assert len(verdicts) > 45 and [path for path, is_right in verdicts.items() if not is_right] == []


def routes():
    """Who may call, by method and path."""
    listed = rows(page("routes"), "Method")
    return {(method, row[1].strip("`")): row[2].lower().split(", ") for row in listed for method in row[0].split(", ")}


def test_the_routes_and_their_callers_are_those_of_the_openapi_file():
    """A Swift test holds that file against the router."""
    paths = json.loads((ROOT / "docs/openapi.json").read_text())["paths"]
    described = {
        (method.upper(), path): {scheme for way in operation.get("security", []) for scheme in way}
        for path, item in paths.items()
        for method, operation in item.items()
    }
    staff = {"admin": {"adminToken", "cookie"}, "help desk": set(), "auditor": set(), "metrics": set()}
    listed = {route: set().union(*((SCHEMES | staff)[who] for who in callers)) for route, callers in routes().items()}
    listed["GET", "/metrics"].remove("cookie")
    assert listed == described


def test_the_roles_of_each_admin_route_are_those_of_its_duty():
    duties = re.findall(r"case \.(\w+): \[(.*)]", source("Duty"))
    roles = {duty: names.replace(".", "").replace("helpDesk", "help desk").split(", ") for duty, names in duties}
    server = code("LatchkeyServer")
    declared = {
        "": re.findall(r'gate\.route\(\s*"(\w+)", "(.*?)", needs: \.(\w+)', server),
        "/users/{id}": re.findall(r'gate\.onUser\(\s*"(\w+)", "(.*?)", needs: \.(\w+)', server)
        + re.findall(r'\("(\w+)", "(.*?)", \.(\w+),', source("AccessRoutes")),
    }
    expected = {
        (method, f"/admin/api{prefix}{path}"): roles[duty]
        for prefix, found in declared.items()
        for method, path, duty in found
    }
    assert {route: who for route, who in routes().items() if route[1].startswith("/admin/api")} == expected


def test_the_details_of_each_event_are_those_that_its_code_writes():
    """A Swift test holds the names of the events. This one reads the details that stand in the call that writes one."""
    listed, previous = {}, set()
    for names, _, details in rows(page("events"), "Event"):
        previous = previous if details == "The same" else set(quoted(details))
        listed |= dict.fromkeys(quoted(names), previous)
    writers = code("LatchkeyServer", "LatchkeyIdentity", "LatchkeyStore")
    missing, checked = [], 0
    for case, event in cases(source("AuditEvent")).items():
        for details in re.findall(
            rf'(?:audit|record)\(\s*\.{case},[^\[\]{{}}]*?\[(".*?)],\s+(?:in|context):', writers, re.S
        ):
            checked += 1
            missing += [(event, name) for name in re.findall(r'"(\w+)":', details) if name not in listed[event]]
    assert checked > 30 and missing == []
    assert {name for names in listed.values() for name in names if not re.search(rf"\b{name}\b", code())} == set()


def test_the_error_codes_are_those_of_the_server_with_their_statuses():
    listed = [(name, row[1]) for row in rows(page("errors"), "Code", "Status") for name in quoted(row[0])]
    codes = cases(source("Refusal+Code"))
    assert sorted(name for name, _ in listed) == sorted(codes.values())
    sent = {(codes[case], status) for status, case in re.findall(r"\(\s*(\d{3}), \.(\w+)[,)]", code("LatchkeyServer"))}
    assert len(sent) > 70 and {(name, status) for name, status in sent if status not in dict(listed)[name]} == set()


def test_each_reason_of_a_refusal_is_explained():
    server = code("LatchkeyServer")
    reasons = re.findall(r'(?:invalidAuthority|invalidAttestation)\(\s*"(\w+)"|reason: "(\w+)"', server)
    named = {first or second for first, second in reasons} | set(
        re.findall(r'rawValue: "(\w+)"', source("InstanceFailure"))
    )
    assert len(named) > 30 and named - set(quoted(page("errors").partition("\n## Any route")[2])) == set()


def test_the_uaf_statuses_are_those_that_refuse():
    statuses = re.findall(r"Self\(rawValue: (1[45]\d\d)\)", source("UAFStatus"))
    assert statuses and [row[0] for row in rows(page("errors"), "Status")] == statuses


def test_the_codes_of_the_command_line_are_its_own_and_the_sdks():
    own = re.findall(r'(?:default|Error): "(\w+)"', source("ErrorReport"))
    files = [
        path for path in SOURCES if re.search(r"struct LatchkeyError\b|extension LatchkeyError\.Code", code_of(path))
    ]
    sdk = [name for path in files for name in re.findall(r'\(rawValue: "(\w+)"\)', code_of(path))]
    listed = [name for row in rows(page("errors"), "Code", "Exit") for name in quoted(row[0])]
    assert sorted(listed) == sorted(own + sdk)
