"""The manual's code is that of Examples, which compiles; its commands and settings are ones that the binary takes."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support.manual import PAGES, ROOT, blocks, commands
from support.server import clean_environment, make_certificate


def squeezed(code):
    return "".join(code.split())


@pytest.mark.parametrize(
    ("language", "folder", "pattern"),
    [
        ("swift", "Examples", "*.swift"),
        ("python", "Examples", "*.py"),
        ("kotlin", "Android/sample/src", "*.kt"),
        ("xml", "Android/sample/src", "*.xml"),
    ],
)
def test_each_block_of_code_is_in_an_example(language, folder, pattern):
    files = [path for path in (ROOT / folder).rglob(pattern) if ".build" not in path.relative_to(ROOT).parts]
    sources = [squeezed(path.read_text()) for path in files]
    quoted = [(page.name, block) for page in PAGES for block in blocks(page, language)]
    strays = []
    for name, block in quoted:
        # A block may put its imports straight above lines from the middle of a file.
        pieces = [squeezed(piece) for piece in re.split(r"^(import .*)", block, flags=re.M)]
        if not any(all(piece in source for piece in pieces) for source in sources):
            strays.append((name, block))
    assert quoted and strays == []


def typecheck(binary, source):
    """As a module of another package: alone, so that no other file's imports help it, and blind to `package`."""
    built = Path(binary).resolve().parent
    maps = [*ROOT.glob("Sources/System/*/module.modulemap"), built / "CPCSC.build/module.modulemap"]
    command = ["swiftc", "-typecheck", "-parse-as-library", "-swift-version", "6", "-warnings-as-errors"]
    command += ["-I", built / "Modules", "-module-cache-path", built / "ModuleCache", "-diagnostic-style", "llvm"]
    command += ["-I", ROOT / "Sources/System/CPCSC/include"]
    command += [word for path in maps for word in ("-Xcc", f"-fmodule-map-file={path}")]
    return subprocess.run([*command, source], capture_output=True, text=True)


@pytest.mark.parametrize(
    "source",
    sorted([*ROOT.glob("Examples/Snippets/*.swift"), *ROOT.glob("Examples/CommandLine/Sources/*/*.swift")]),
    ids=lambda source: source.name,
)
def test_the_examples_that_make_test_does_not_build_compile_against_the_public_api(binary, source):
    """The tour is built by `make demo`, and the code for iOS by `make apple`."""
    done = typecheck(binary, source)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("product", ["LatchkeyKit", "LatchkeyVerify", "LatchkeyUAF", "LatchkeyTesting"])
def test_a_name_that_clashes_can_be_written_with_its_module(binary, product, tmp_path):
    source = tmp_path / "App.swift"
    source.write_text(f"import {product}\nfunc use(_: LatchkeyCore.HTTPRequest, _: LatchkeyCore.JSON) {{}}\n")
    done = typecheck(binary, source)
    assert done.returncode == 0, done.stderr


def test_each_command_in_a_shell_block_exists_with_its_options(binary):
    helps = commands(binary)
    text = "\n".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", "")
    lines = re.findall(r"(?:^|\$\(|release/|-u latchkey )latchkey ([a-z][^)\n]*)", text, re.M)
    assert len(lines) > 15
    for line in lines:
        words = shlex.split(line, comments=True)
        described = helps.get(" ".join(words[:2])) or helps.get(words[0])
        assert described, line
        assert [word for word in words if word.startswith("--") and f"  {word} " not in described] == [], line


@pytest.mark.parametrize(
    "page",
    [
        "reference/settings",
        "reference/operations",
        "guides/ios",
        "guides/android",
        "guides/command-line",
        "guides/api",
        "guides/from-passwords",
        "guides/production",
        "guides/web-app",
    ],
)
def test_the_settings_that_a_guide_shows_are_accepted(binary, page, tmp_path):
    certificate, key = make_certificate(tmp_path)
    for name in ["key.pem", "AuthKey.p8"]:
        (tmp_path / name).symlink_to(key)
    (tmp_path / "chain.pem").symlink_to(certificate)
    (tmp_path / "logo.svg").write_text("<svg/>")
    (tmp_path / "webhook-secret").write_text("x" * 32)
    samples = blocks(ROOT / f"docs/{page}.md", "json5")
    assert samples
    for sample in samples:
        (tmp_path / "latchkey.json").write_text(sample if sample.startswith("{") else f"{{{sample}}}")
        done = subprocess.run([binary, "check", "--json"], cwd=tmp_path, env=clean_environment(), capture_output=True)
        findings = [each for each in json.loads(done.stdout)["findings"] if each["subject"] == "settings"]
        assert findings and [each for each in findings if each["level"] == "failed"] == [], sample
