"""Keeps the manual true."""

import json
import re
import subprocess
from pathlib import Path

import openapi_spec_validator
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(folder, pattern):
    return "\n".join(
        path.read_text() for path in (ROOT / folder).rglob(pattern) if ".build" not in path.parts[len(ROOT.parts) :]
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def commands(binary, *path):
    """Each command that can be run, with its help."""
    text = subprocess.run([binary, *path, "--help"], capture_output=True, text=True, check=True).stdout
    _, is_group, listing = text.partition("Commands:\n")
    if not is_group:
        yield " ".join(path), text
    for line in listing.splitlines():
        yield from commands(binary, *path, line.split()[0])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        if not path.exists() or (anchor and anchor not in anchors(path)):
            broken.append(f"{target}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_conformance_names_tests_that_exist():
    defined = set(re.findall(r"(?:func|def) (\w+)", text_of("Tests", "*.swift") + text_of("Interop", "*.py")))
    rows = [line for line in (ROOT / "docs/conformance.md").read_text().splitlines() if line.startswith("|")]
    cells = [cell for row in rows if (cell := row.split("|")[-2].strip()).startswith("`")]
    named = {name for cell in cells for name in re.findall(r"`(\w+)`(?=,|$)", cell)}
    assert len(named) > 100 and named - defined == set()


def test_the_command_reference_lists_every_command(binary):
    listed = set(re.findall(r"^\| `([a-z][a-z -]*[a-z])\b", (ROOT / "docs/commands.md").read_text(), re.M))
    assert listed == dict(commands(binary)).keys()


def test_every_setting_is_described():
    calls = r"(?<!json)\.(?:optional|require|number|choice|parsed|parsedList|files?|sections?)\(\s*\"(\w+)\""
    sources = [path.read_text() for path in (ROOT / "Sources/LatchkeyServer").rglob("*.swift")]
    readers = [body for source in sources for body in re.findall(r": SettingsReader[,)].*?\n    }\n", source, re.S)]
    names = {name for body in readers for name in re.findall(calls, body)}
    described = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", text_of("docs", "*.md")))))
    assert len(names) > 50 and names - described == set()


def test_the_openapi_file_is_valid():
    openapi_spec_validator.validate(json.loads((ROOT / "docs/openapi.json").read_text()))
