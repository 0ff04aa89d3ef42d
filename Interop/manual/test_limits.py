"""Keeps the tables of limits true to the sources."""

import re

from support.manual import ROOT
from support.sources import SOURCES, numbers_in, value

PAGE = ROOT / "docs/reference/limits.md"
IN_THE_LOG = "\n## When a limit is reached\n"
UNITS = {"": 1, " KiB": 1 << 10, " MiB": 1 << 20, " GiB": 1 << 30}
# Times are not in the table.
NAMED_LIMIT = r"static let (?:maximum(?!Age|Skew)\w+|capacity)\b[^=\n]*= ([\d_ <*+]+)"


def rows():
    """The name, figures and sources of each row, with the files that each source may mean."""
    table = PAGE.read_text().partition(IN_THE_LOG)[0]
    for name, limit, sources in re.findall(r"^\| (.+?) \| (.+?) \|.*\| (`.+`) \|$", table, re.M):
        found = re.findall(r"(\d+(?:,\d{3})*)( [KMG]iB)?", limit)
        figures = {int(digits.replace(",", "")) * UNITS[unit] for digits, unit in found}
        for source in re.findall(r"`(.+?)`", sources):
            yield name, figures, [path for path in SOURCES if path.match(f"{source}.swift")]


def test_each_figure_stands_in_its_source():
    wrong = [name for name, figures, files in rows() if not any(figures <= numbers_in(path) for path in files)]
    assert len(list(rows())) > 100 and wrong == []


def test_each_named_limit_has_a_row():
    listed = {(path, figure) for _, figures, files in rows() for path in files for figure in figures}
    named = {(path, value(text)) for path in SOURCES for text in re.findall(NAMED_LIMIT, path.read_text())}
    assert len(named) > 40 and named - listed == set()


def test_the_manual_names_exactly_the_limits_that_the_log_can():
    source = (ROOT / "Sources/LatchkeySupport/RateLimits/Limit.swift").read_text()
    names = {raw or case for case, raw in re.findall(r'^    case (\w+)(?: = "(\w+)")?', source, re.M)}
    listed = re.findall(r"^\| (`.+?`) \|", PAGE.read_text().partition(IN_THE_LOG)[2], re.M)
    assert len(names) > 20 and set(re.findall(r"\w+", " ".join(listed))) == names | {"limit"}


def test_no_durable_limit_goes_round_the_log():
    assert [path.stem for path in SOURCES if "AttemptLimit(" in path.read_text()] == ["Quota"]
