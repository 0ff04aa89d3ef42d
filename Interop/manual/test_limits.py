"""Keeps the table of limits true to the sources."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UNITS = {"": 1, " KiB": 1 << 10, " MiB": 1 << 20, " GiB": 1 << 30}
# Times are not in the table, and the testing library guards nothing.
NAMED_LIMIT = r"static let (?:maximum(?!Age|Skew)\w+|capacity)\b[^=\n]*= ([\d_ <*+]+)"
SOURCES = [path for path in (ROOT / "Sources").rglob("*.swift") if "LatchkeyTesting" not in path.parts]


def value(expression):
    """Of Swift's integer literals, joined by <<, * and +."""
    total = 0
    for term in expression.split("+"):
        product = 1
        for factor in term.split("*"):
            number, _, shift = factor.partition("<<")
            product *= int(number) << int(shift or 0)
        total += product
    return total


def numbers_in(path):
    code = re.sub(r"^\s*//.*", "", path.read_text(), flags=re.M)
    return {value(text) for text in re.findall(r"\b\d+(?:_\d+)*(?: (?:<<|\*|\+) \d+(?:_\d+)*)*\b", code)}


def rows():
    """The name, figures and sources of each row, with the files that each source may mean."""
    table = (ROOT / "docs/reference/limits.md").read_text().partition("\n## ")[0]
    for name, limit, sources in re.findall(r"^\| (.+?) \| (.+?) \|.*\| (`.+`) \|$", table, re.M):
        found = re.findall(r"(\d+(?:,\d{3})*)( [KMG]iB)?", limit)
        figures = {int(digits.replace(",", "")) * UNITS[unit] for digits, unit in found}
        for source in re.findall(r"`(.+?)`", sources):
            yield name, figures, [path for path in SOURCES if path.match(f"{source}.swift")]


def test_each_figure_stands_in_its_source():
    wrong = [name for name, figures, files in rows() if not any(figures <= numbers_in(path) for path in files)]
    assert len(list(rows())) > 100 and wrong == []


@pytest.mark.parametrize(
    ("page", "heading", "source"),
    [
        ("guides/production", "## Limits", "OperationsSettings"),
        ("reference/attestation", "### Hourly limits", "InstanceLimits"),
    ],
)
def test_each_default_of_a_limit_stands_in_its_source(page, heading, source):
    section = (ROOT / f"docs/{page}.md").read_text().partition(f"\n{heading}\n")[2].partition("\n#")[0]
    cells = re.findall(r"^\| `.+?` \| ([\d, ]+) \|", section, re.M)
    figures = {int(figure) for cell in cells for figure in cell.split(",")}
    [path] = [path for path in SOURCES if path.stem == source]
    assert len(figures) > 3 and figures - numbers_in(path) == set()


def test_each_named_limit_has_a_row():
    listed = {(path, figure) for _, figures, files in rows() for path in files for figure in figures}
    named = {(path, value(text)) for path in SOURCES for text in re.findall(NAMED_LIMIT, path.read_text())}
    assert len(named) > 40 and named - listed == set()


def test_the_manual_names_each_limit_that_the_log_can():
    source = (ROOT / "Sources/LatchkeySupport/RateLimits/Limit.swift").read_text()
    names = {raw or case for case, raw in re.findall(r'^    case (\w+)(?: = "(\w+)")?', source, re.M)}
    manual = (ROOT / "docs/guides/production.md").read_text() + (ROOT / "docs/reference/limits.md").read_text()
    assert len(names) > 20 and {name for name in names if f"`{name}`" not in manual} == set()


def test_no_durable_limit_goes_round_the_log():
    assert [path.stem for path in SOURCES if "AttemptLimit(" in path.read_text()] == ["Quota"]
