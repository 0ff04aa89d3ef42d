"""Reads the public API from the built modules, to hold it against docs/reference/public-api.txt or to document it."""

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
LISTING = ROOT / "docs/reference/public-api.txt"
GRAPHS = ROOT / ".build/symbol-graphs"
CACHE = ROOT / ".build/symbol-graph-cache"
DOCS = ROOT / ".build/docs"
HEADER = "# Every public declaration, and so every promise. See docs/concepts/architecture.md.\n"

TYPES = {"swift.struct", "swift.class", "swift.enum", "swift.protocol", "swift.typealias"}
# The compiler adds these by itself.
IMPLIED = {"Copyable", "Escapable", "SendableMetatype", "BitwiseCopyable"}
# JSON has the cases that RFC 8259 gives it. An app must handle every case of the others, so a new one would break it.
CLOSED_ENUMS = {"JSON", "RequestAuthorizer.NextStep", "SignInState"}

# What an outside program needs an import for, besides our own types.
FOUNDATION_TYPES = {"Data", "Date", "LocalizedError", "TimeInterval", "URL", "UUID"}
# Other packages have these names too, so the products for Apple's platforms leave them out.
CLASHING = {"HTTPHeaders", "HTTPRequest", "HTTPResponse", "JSON", "PublicKey", "Scope"}
BELOW_CORE = ("LatchkeyCoding", "LatchkeyCrypto")

Entry = tuple[str, str]


def modules() -> list[str]:
    """The library products, and LatchkeyCore, whose types they share."""
    return ["LatchkeyCore", *re.findall(r'\.library\(name: "(\w+)"', (ROOT / "Package.swift").read_text())]


def is_for_apple(module: str) -> bool:
    """LatchkeyApple, and the products that an app imports beside it."""
    sources = (ROOT / "Sources" / module).rglob("*.swift")
    uses = re.compile(r"^\s*(@\w+ )?import (\w+ )?(LatchkeyApple|LatchkeyModels|Combine)\b", re.M)
    return module == "LatchkeyApple" or any(uses.search(path.read_text()) for path in sources)


def extract(module: str, target: str) -> None:
    # On Linux, Apple's adapters exist only in the build against the stand-ins.
    build = ROOT / (".build/stand-ins/debug" if is_for_apple(module) else ".build/debug")
    headers = [*(ROOT / "Sources/System").iterdir(), build / "CPCSC.build", "/usr/include/PCSC", "/usr/include/hidapi"]
    command = ["swift-symbolgraph-extract", "-module-name", module, "-target", target]
    command += ["-skip-synthesized-members", "-skip-inherited-docs", "-emit-extension-block-symbols"]
    command += [f"-I{folder}" for folder in [build / "Modules", *headers]]
    command += ["-module-cache-path", str(CACHE), "-output-dir", str(GRAPHS / module)]
    (GRAPHS / module).mkdir(parents=True)
    subprocess.run(command, check=True)


def merge_into_core(module: str) -> None:
    """Users know the few public types of the modules below LatchkeyCore as its own."""
    path = GRAPHS / "LatchkeyCore/LatchkeyCore.symbols.json"
    core = json.loads(path.read_text())
    part = (GRAPHS / module / f"{module}.symbols.json").read_text()
    for name in ("symbols", "relationships"):
        core[name] += json.loads(part)[name]
    path.write_text(json.dumps(core))
    (GRAPHS / module / f"{module}.symbols.json").unlink()


def extract_all() -> None:
    shutil.rmtree(GRAPHS, ignore_errors=True)
    target = json.loads(subprocess.check_output(["swiftc", "-print-target-info"]))["target"]["triple"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda module: extract(module, target), [*BELOW_CORE, *modules()]))
    for module in BELOW_CORE:
        merge_into_core(module)


def graphs() -> Iterator[tuple[str, Any]]:
    for path in sorted(GRAPHS.glob("*/*.symbols.json")):
        yield path.parent.name, json.loads(path.read_text())


def exports(module: str) -> set[str]:
    """The names from other modules that importing this one brings."""
    source = (ROOT / f"Sources/{module}/Exports.swift").read_text()
    return set(re.findall(r"@_exported import \w+ \w+\.(\w+)", source))


def declared() -> set[Entry]:
    everything = list(graphs())
    names = {
        symbol["identifier"]["precise"]: ".".join(symbol["pathComponents"])
        for _, graph in everything
        for symbol in graph["symbols"]
    }
    entries = {(module, f"{name}: is exported") for module in modules() for name in exports(module)}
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


def missing_exports(entries: set[Entry]) -> Iterator[str]:
    """One import, or that and LatchkeyApple, must let a user name every type in the signatures that it brings."""
    lines = [(module, re.split(r"[.:]", line)[0], line) for module, line in entries if not line.endswith("exported")]
    homes = {name: module for module, name, line in lines if re.search(rf"(struct|class|enum|protocol) {name}\b", line)}
    for module in modules():
        imported = {module, "LatchkeyApple"} if is_for_apple(module) else {module}
        visible = {name for each in imported for name in exports(each)}
        visible |= {name for name, home in homes.items() if home in imported}
        left_out = CLASHING if is_for_apple(module) else set()
        for name in sorted(left_out & exports(module)):
            yield f"{module}: {name} would hide an app's own, so take it out of its Exports.swift"
        signatures = [
            line for owner, name, line in lines if owner == module or (name in visible and owner == homes[name])
        ]
        named = set(re.findall(r"(?<![.\w])[A-Z]\w+", " ".join(signatures)))
        for name in sorted(named & (homes.keys() | FOUNDATION_TYPES) - visible - left_out):
            yield f"{module}: its API needs {name}, so add that to its Exports.swift"


def whole_exports() -> Iterator[str]:
    for path in sorted((ROOT / "Sources").glob("*/**/*.swift")):
        for name in re.findall(r"@_exported import (\w+)$", path.read_text(), re.M):
            yield f"{path.relative_to(ROOT)}: exports all of {name}; name the types that the API needs"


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
    faults += [*broken_rules(), *missing_exports(now), *whole_exports()]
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
