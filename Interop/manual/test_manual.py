"""Keeps the manual true, and its links alive: in the repository, and once it is installed."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import openapi_spec_validator
from support.manual import ROOT, check_installed, dead_links, leads_somewhere, links

INDEX = ROOT / "docs/README.md"


def files(folder=ROOT):
    """Those that somebody wrote, without what builds and tools leave behind."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name in (".ci", ".github") or not re.match(r"\.|__|build$", name)]
        yield from (path for name in names if (path := Path(parent, name)).is_file())


def text_of(folder, suffix):
    return "\n".join(path.read_text() for path in files(ROOT / folder) if path.suffix == suffix)


def install(source, prefix):
    # The script refuses a debug build, and any program will do for the manual.
    subprocess.run([source / "Scripts/install.sh", shutil.which("true"), prefix], check=True)


def test_links_lead_somewhere():
    assert dead_links(ROOT, [path for path in files() if path.suffix == ".md"]) == []


def test_each_kind_of_dead_link_is_found(tmp_path):
    root = tmp_path / "root"
    (root / "empty").mkdir(parents=True)
    (tmp_path / "outside").touch()
    page = root / "page.md"
    page.write_text(
        "# Twice\n# Twice\n```sh\n# comment\n[code](fenced)\n```\n`[code](inline)` [good](#twice) [good](#twice-1)\n"
        '[a](missing) [b](#comment) [c](#twice-2) [d](../outside) [e](empty) <img src="picture">\n[f]: reference\n'
    )
    found = [line.split()[-1].removeprefix("page.md") for line in dead_links(root, [page])]
    assert found == ["missing", "#comment", "#twice-2", "../outside", "empty", "picture", "reference"]


def test_the_pages_that_code_and_messages_name_exist():
    mention = r"docs/[\w/-]+\.(?:md|json|txt|png|svg)(?:#[\w-]+)?"
    named = {
        (str(path.relative_to(ROOT)), target)
        for path in files()
        for target in re.findall(mention, re.sub(r"https?://\S+", "", path.read_text(errors="replace")))
    }
    dead = [
        (source, target)
        for source, target in sorted(named)
        if not leads_somewhere(ROOT / target.partition("#")[0], target.partition("#")[2])
    ]
    assert len(named) > 30 and dead == []


def test_the_index_lists_every_page_and_the_readme_leads_to_it():
    pages = {path for path in files(INDEX.parent) if path != INDEX and path.parent.name != "images"}
    assert pages - {path for path, _ in links(INDEX)} == set()
    assert INDEX in {path for path, _ in links(ROOT / "README.md")}


def test_the_installed_manual_is_whole(tmp_path):
    install(ROOT, tmp_path / "a prefix")
    check_installed(tmp_path / "a prefix")


def test_a_linked_folder_is_installed_without_what_git_does_not_know(tmp_path):
    source = tmp_path / "source"
    for folder in ["Scripts", "Deploy"]:
        shutil.copytree(ROOT / folder, source / folder)
    (source / "Example").mkdir()
    (source / "README.md").write_text("[An example](Example)\n")
    for name in ["main.swift", "AuthKey.p8"]:
        (source / "Example" / name).touch()
    outside_git = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    subprocess.run(
        "git init --quiet && git add Example/main.swift", shell=True, cwd=source, env=outside_git, check=True
    )
    install(source, tmp_path / "prefix")
    assert os.listdir(tmp_path / "prefix/share/doc/latchkey/Example") == ["main.swift"]


def test_conformance_names_tests_that_exist():
    defined = set(re.findall(r"(?:func|def) (\w+)", text_of("Tests", ".swift") + text_of("Interop", ".py")))
    rows = [line for line in (ROOT / "docs/evidence/conformance.md").read_text().splitlines() if line.startswith("|")]
    cells = [cell for row in rows if (cell := row.split("|")[-2].strip()).startswith("`")]
    named = {name for cell in cells for name in re.findall(r"`(\w+)`(?=,|$)", cell)}
    assert len(named) > 100 and named - defined == set()


def test_the_openapi_file_is_valid():
    openapi_spec_validator.validate(json.loads((ROOT / "docs/openapi.json").read_text()))
