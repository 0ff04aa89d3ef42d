"""Reads the manual, and the binary's own help."""

import functools
import os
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


def prose(page):
    """The page without its fenced blocks, in which nothing is a link or a heading."""
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.S | re.M)


def anchors(page):
    """The names that GitHub gives to the headings. It numbers those that repeat."""
    names = []
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        words = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading)
        names.append(re.sub(r"[^\w\- ]", "", words).lower().replace(" ", "-"))
    return {f"{name}-{count}" if (count := names[:at].count(name)) else name for at, name in enumerate(names)}


def links(page):
    """Each link that stays on this machine, as a path and an anchor, which may be empty."""
    text = re.sub(r"(`+)[^`]+\1", "code", prose(page))
    targets = re.findall(r"""(?:\]\(|^\[.+\]: |\b(?:src|href)=")([^)"\s]+)""", text, re.M)
    local = [target.partition("#") for target in targets if not re.match(r"https?://", target)]
    return [(Path(os.path.normpath(page.parent / path)) if path else page, anchor) for path, _, anchor in local]


def leads_somewhere(path, anchor):
    if path.is_dir():
        return not anchor and any(path.iterdir())
    return path.is_file() and (not anchor or (path.suffix == ".md" and anchor in anchors(path)))


def dead_links(root, pages):
    """The links of these pages that lead to nothing under `root`."""
    return [
        f"{page.relative_to(root)}: {os.path.relpath(path, root)}#{anchor}".rstrip("#")
        for page in pages
        for path, anchor in links(page)
        if not (path.is_relative_to(root) and leads_somewhere(path, anchor))
    ]


def check_installed(prefix):
    """The manual under a prefix has every page, and no dead link."""
    root = prefix / "share/doc/latchkey"
    missing = [page for page in PAGES if not (root / page.relative_to(ROOT)).is_file()]
    assert not missing, f"no link leads to {missing}"
    dead = dead_links(root, root.rglob("*.md"))
    assert not dead, f"dead in the installed manual: {dead}"
