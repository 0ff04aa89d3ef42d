"""Reads figures from the Swift sources, to hold the manual against them."""

import re
from pathlib import Path

from support.manual import ROOT

# The testing library guards nothing, and serves nobody.
SOURCES = [path for path in (ROOT / "Sources").rglob("*.swift") if "LatchkeyTesting" not in path.parts]
NUMBER = r"\b\d+(?:_\d+)*(?: (?:<<|\*|\+) \d+(?:_\d+)*)*\b"


def value(expression: str) -> int:
    """Of Swift's integer literals, joined by <<, * and +."""
    total = 0
    for term in expression.split("+"):
        product = 1
        for factor in term.split("*"):
            number, _, shift = factor.partition("<<")
            product *= int(number) << int(shift or 0)
        total += product
    return total


def code_of(path: Path) -> str:
    return re.sub(r"^\s*//.*", "", path.read_text(), flags=re.M)


def numbers_in(path: Path) -> set[int]:
    return {value(text) for text in re.findall(NUMBER, code_of(path))}
