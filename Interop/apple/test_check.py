"""Scripts/apple_check.py passes sound apps, and fails each planted fault for just the targets that it is a fault on."""

import re
import subprocess
import sys

import pytest
from support.manual import ROOT, blocks

PLATFORMS = ["iOS", "macOS"]
SETTINGS = ["nonisolated", "main-actor"]

# Each app, the words that the compiler must say, and the platforms and settings under which it must.
FAULTS = {
    "NewerFrameworkCall": (
        """
        import AuthenticationServices
        func exclude(_ request: ASAuthorizationPlatformPublicKeyCredentialRegistrationRequest) {
            request.excludedCredentials = []
        }
        """,
        "is only available in",
        PLATFORMS,
        SETTINGS,
    ),
    "NewerLibraryCall": (
        "import Synchronization\nlet count = Mutex(0)",
        "is only available in",
        PLATFORMS,
        SETTINGS,
    ),
    "CallThatOnlyIOSHas": (
        """
        import AuthenticationServices
        func offer(_ controller: ASAuthorizationController) { controller.performAutoFillAssistedRequests() }
        """,
        "is unavailable in macOS",
        ["macOS"],
        SETTINGS,
    ),
    "ModifierThatOnlyIOSHas": (
        "import SwiftUI\n@MainActor func plain(_ field: some View) { _ = field.textInputAutocapitalization(.never) }",
        "is unavailable in macOS",
        ["macOS"],
        SETTINGS,
    ),
    "OffTheMainActor": (
        "import LatchkeyApple\nfunc method() -> SignInMethod { .systemBrowser() }",
        "main actor-isolated",
        PLATFORMS,
        ["nonisolated"],
    ),
    "OnTheMainActorByDefault": (
        "func work() {}\nnonisolated func caller() { work() }",
        "main actor-isolated",
        PLATFORMS,
        ["main-actor"],
    ),
    "DataRace": (
        """
        nonisolated final class Counter { var count = 0 }
        nonisolated func share(_ counter: Counter) { Task.detached { counter.count += 1 } }
        """,
        "data races",
        PLATFORMS,
        SETTINGS,
    ),
}

SOUND = {
    "KeysFromTheMainActor": """
        import LatchkeyApple
        import LatchkeyAppleSecurityKey

        @MainActor final class Screen {
            var count = 0

            func load(_ client: SecurityKeyClient) async throws {
                try await SecurityKey.withConnection(over: SmartCardTransport()) { key in
                    count = try await key.credentials().count
                }
                try await client.withVerifiedKey(for: .manageCredentials) { key in
                    count = try await key.credentials().count
                }
            }
        }
        """,
    "NamesFromTheirModule": """
        import LatchkeyApple
        import LatchkeyCore

        func fetch(_ account: Account, from url: URL) async throws -> Int {
            let request: HTTPRequest = .get(url)
            return try await account.send(request).status
        }
        """,
}

CLASHING = ["HTTPHeaders", "HTTPRequest", "HTTPResponse", "JSON", "PublicKey", "Scope"]
NAMES = "import LatchkeyApple\nimport LatchkeyAppleSecurityKey\nimport LatchkeyWebView\n" + "".join(
    f"func use{name}(_: {name}) {{}}\n" for name in CLASHING
)


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    """The compiler's words, by module, platform and settings."""
    folder = tmp_path_factory.mktemp("apps")
    for name, source in {**{name: fault[0] for name, fault in FAULTS.items()}, **SOUND, "Names": NAMES}.items():
        (folder / f"{name}.swift").write_text(source)
    command = [sys.executable, ROOT / "Scripts/apple_check.py", *folder.iterdir()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    parts = re.split(r"^FAILED (.*)$", done.stdout, flags=re.M)
    return {tuple(label.split()): words for label, words in zip(parts[1::2], parts[2::2], strict=True)}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_fails_the_check(failures, name):
    _, words, platforms, settings = FAULTS[name]
    found = {label[1:]: words in text for label, text in failures.items() if label[0] == name}
    assert found == {(platform, each): True for platform in platforms for each in settings}


def test_nothing_else_fails(failures):
    assert {label: text for label, text in failures.items() if label[0] not in [*FAULTS, "Names"]} == {}


@pytest.mark.parametrize("name", CLASHING)
def test_a_name_that_other_packages_use_is_left_to_them(failures, name):
    assert f"cannot find type '{name}' in scope" in failures["Names", "iOS", "nonisolated"]


def test_each_example_of_the_guide_is_among_what_is_checked():
    linked = [path.resolve() for path in (ROOT / "Tests/StandIns/Sources").glob("*/*") if path.is_symlink()]
    linked += [path.resolve() for path in (ROOT / "Tests/StandIns/Sources").iterdir() if path.is_symlink()]
    files = [file for path in linked for file in [path, *path.rglob("*")] if file.suffix == ".swift"]
    checked = "".join("".join(file.read_text().split()) for file in files if file.is_relative_to(ROOT / "Examples"))
    pages = [blocks(ROOT / f"docs/{page}.md", "swift") for page in ["guides/ios", "reference/ios"]]
    assert all(pages)
    examples = [example for page in pages for example in page]
    pieces = [piece for example in examples for piece in re.split(r"^(import .*)", example, flags=re.M)]
    assert pieces and [piece for piece in pieces if "".join(piece.split()) not in checked] == []
