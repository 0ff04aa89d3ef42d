"""Holds every import in Sources against the floors of docs/architecture.md."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ROWS = re.findall(r"^\| (\d+) \| ([^|]+) \|", (ROOT / "docs/architecture.md").read_text(), re.M)
FLOORS = {module: int(floor) for floor, cell in ROWS for module in re.findall(r"`(\w+)`", cell)}


def imports(source):
    return re.findall(r"^[ \t]*(?:[@\w()]+ )*import (?:[a-z]+ )?(Latchkey\w+)", source, re.M)


def test_each_module_has_a_floor():
    assert FLOORS.keys() == {folder.name for folder in (ROOT / "Sources").glob("Latchkey*")}


@pytest.mark.parametrize("module", FLOORS)
def test_a_module_imports_only_from_below(module):
    found = {
        (path.name, name) for path in (ROOT / "Sources" / module).rglob("*.swift") for name in imports(path.read_text())
    }
    assert found or FLOORS[module] == 0
    assert [(file, name) for file, name in found if FLOORS[name] >= FLOORS[module]] == []


def test_every_form_of_import_is_seen():
    source = """
        import LatchkeyA
        @_exported public import LatchkeyB
        import struct LatchkeyC.Thing
        // import LatchkeyD
    """
    assert imports(source) == ["LatchkeyA", "LatchkeyB", "LatchkeyC"]
