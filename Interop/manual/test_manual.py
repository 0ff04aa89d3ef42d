"""Keeps the manual true."""

import json
import re

import openapi_spec_validator
import pytest
from support.manual import PAGES, ROOT


def text_of(folder, pattern):
    return "\n".join(
        path.read_text() for path in (ROOT / folder).rglob(pattern) if ".build" not in path.parts[len(ROOT.parts) :]
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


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
    rows = [line for line in (ROOT / "docs/evidence/conformance.md").read_text().splitlines() if line.startswith("|")]
    cells = [cell for row in rows if (cell := row.split("|")[-2].strip()).startswith("`")]
    named = {name for cell in cells for name in re.findall(r"`(\w+)`(?=,|$)", cell)}
    assert len(named) > 100 and named - defined == set()


def test_the_openapi_file_is_valid():
    openapi_spec_validator.validate(json.loads((ROOT / "docs/openapi.json").read_text()))
