"""Reads the manual, and the binary's own help."""

import functools
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


@functools.cache
def commands(binary, *path):
    """The help of each command that can be run, by its name."""
    text = subprocess.run([binary, *path, "--help"], capture_output=True, text=True, check=True).stdout
    _, is_group, listing = text.partition("Commands:\n")
    if not is_group:
        return {" ".join(path): text}
    return dict(each for line in listing.splitlines() for each in commands(binary, *path, line.split()[0]).items())
