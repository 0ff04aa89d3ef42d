"""The guide's code is the example's."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_each_block_of_the_guide_is_in_the_tour():
    source = " ".join((ROOT / "Examples/Tour/Sources/Tour/BankApp.swift").read_text().split())
    blocks = re.findall(r"```swift\n(.*?)```", (ROOT / "docs/phone.md").read_text(), re.DOTALL)
    assert blocks
    assert [block for block in blocks if " ".join(block.split()) not in source] == []
