"""Reads the public API from the built modules, to hold it against docs/public-api.txt or to document it."""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
LISTING = ROOT / "docs/public-api.txt"
GRAPHS = ROOT / ".build/symbol-graphs"
CACHE = ROOT / ".build/symbol-graph-cache"
DOCS = ROOT / ".build/docs"
HEADER = "# Every public declaration, and so every promise. See docs/architecture.md.\n"

TYPES = {"swift.struct", "swift.class", "swift.enum", "swift.protocol", "swift.typealias"}
# The compiler adds these by itself.
IMPLIED = {"Copyable", "Escapable", "SendableMetatype", "BitwiseCopyable"}
# JSON has the cases that RFC 8259 gives it, and will get no more.
CLOSED_ENUMS = {"JSON"}

Entry = tuple[str, str]


def modules() -> list[str]:
    """The library products, and LatchkeyCore, which each of them exports."""
    return ["LatchkeyCore", *re.findall(r'\.library\(name: "(\w+)"', (ROOT / "Package.swift").read_text())]


def extract(module: str, target: str) -> None:
    # On Linux, Apple's adapters exist only in the build against the stand-ins.
    build = ROOT / (".build/stand-ins/debug" if module == "LatchkeyApple" else ".build/debug")
    headers = [*(ROOT / "Sources/System").iterdir(), build / "CPCSC.build", "/usr/include/PCSC", "/usr/include/hidapi"]
    command = ["swift-symbolgraph-extract", "-module-name", module, "-target", target]
    command += ["-skip-synthesized-members", "-skip-inherited-docs", "-emit-extension-block-symbols"]
    command += [f"-I{folder}" for folder in [build / "Modules", *headers]]
    command += ["-module-cache-path", str(CACHE), "-output-dir", str(GRAPHS / module)]
    if module == "LatchkeyCore":
        command.append("-experimental-allowed-reexported-modules=LatchkeyCoding,LatchkeyCrypto")
    (GRAPHS / module).mkdir(parents=True)
    subprocess.run(command, check=True)


def extract_all() -> None:
    shutil.rmtree(GRAPHS, ignore_errors=True)
    target = json.loads(subprocess.check_output(["swiftc", "-print-target-info"]))["target"]["triple"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda module: extract(module, target), modules()))


def graphs() -> Iterator[tuple[str, Any]]:
    for path in sorted(GRAPHS.glob("*/*.symbols.json")):
        yield path.parent.name, json.loads(path.read_text())


def declared() -> set[Entry]:
    everything = list(graphs())
    names = {
        symbol["identifier"]["precise"]: ".".join(symbol["pathComponents"])
        for _, graph in everything
        for symbol in graph["symbols"]
    }
    entries = set()
    for module, graph in everything:
        required = {link["source"] for link in graph["relationships"] if link["kind"] == "requirementOf"}
        for symbol in graph["symbols"]:
            kind, path = symbol["kind"]["identifier"], symbol["pathComponents"]
            if kind == "swift.extension":
                continue
            text = " ".join("".join(part["spelling"] for part in symbol["declarationFragments"]).split())
            mark = "requires " if symbol["identifier"]["precise"] in required else ""
            mark += "open " if symbol["accessLevel"] == "open" else ""
            entries.add((module, f"{'.'.join(path if kind in TYPES else path[:-1])}: {mark}{text}"))
        for link in graph["relationships"]:
            if link["kind"] in ("conformsTo", "inheritsFrom") and link["source"] in names:
                parent = names.get(link["target"]) or link.get("targetFallback", "").rpartition(".")[2]
                if parent and parent not in IMPLIED:
                    entries.add((module, f"{names[link['source']]}: is {parent}"))
    return entries


def broken_rules() -> Iterator[str]:
    for module, graph in graphs():
        for symbol in graph["symbols"]:
            kind, name = symbol["kind"]["identifier"], ".".join(symbol["pathComponents"])
            if kind in TYPES and "docComment" not in symbol:
                yield f"{module}: {name} has no doc comment"
            if kind == "swift.enum" and name not in CLOSED_ENUMS:
                yield f"{module}: the enum {name} could never get another case; make it a struct with constants"
            if kind == "swift.extension" and not symbol["swiftExtension"]["extendedModule"].startswith("Latchkey"):
                yield f"{module}: {name} is not ours to extend in public"


def promised() -> set[Entry]:
    entries, module = set(), ""
    for line in LISTING.read_text().splitlines():
        if line.startswith("["):
            module = line.strip("[]")
        elif line and not line.startswith("#"):
            entries.add((module, line))
    return entries


def check() -> None:
    now, before = declared(), promised()
    faults = [f"{module}: promised, but gone or changed: {line}" for module, line in sorted(before - now)]
    faults += [f"{module}: public, but not listed: {line}" for module, line in sorted(now - before)]
    faults += broken_rules()
    if faults:
        sys.exit("\n".join([*faults, "To promise a new declaration for good, run: make api ARGS=add"]))
    print(f"The public API is as {LISTING.relative_to(ROOT)} lists it: {len(now)} lines.")


def add() -> None:
    """Lists what is new. It removes nothing: breaking a promise takes an edit by hand."""
    text, section = HEADER, ""
    for module, line in sorted(promised() | declared(), key=lambda entry: (entry[0], entry[1].split(": ", 1))):
        text += ("" if module == section else f"\n[{module}]\n") + line + "\n"
        section = module
    LISTING.write_text(text)
    check()


def document() -> None:
    shutil.rmtree(DOCS, ignore_errors=True)
    DOCS.mkdir()
    archives = [str(DOCS / f"{module}.doccarchive") for module in modules()]
    for module, archive in zip(modules(), archives, strict=True):
        command = ["docc", "convert", str(ROOT / f"Sources/{module}/{module}.docc"), "--warnings-as-errors"]
        command += ["--additional-symbol-graph-dir", str(GRAPHS / module), "--output-path", archive]
        subprocess.run(command, check=True)
    site = DOCS / "Latchkey.doccarchive"
    merge = ["docc", "merge", *archives, "--synthesized-landing-page-name", "Latchkey", "--output-path", str(site)]
    subprocess.run(merge, check=True)
    print(f"Serve {site.relative_to(ROOT)} over HTTP and open /documentation, or open it in Xcode.")


if __name__ == "__main__":
    actions = {"check": check, "add": add, "document": document}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions, nargs="?", default="check")
    action = actions[parser.parse_args().action]
    extract_all()
    action()
