"""Holds the reference pages against the code."""

import re

from support.manual import ROOT, commands


def text_of(folder, pattern):
    return "\n".join(
        path.read_text() for path in (ROOT / folder).rglob(pattern) if ".build" not in path.parts[len(ROOT.parts) :]
    )


def test_the_command_reference_lists_every_command(binary):
    listed = dict(re.findall(r"^\| `(.*)` \| (.*) \|$", (ROOT / "docs/reference/commands.md").read_text(), re.M))
    helps = [re.match(r"(.*)\n\nUsage: latchkey (.*) \[OPTIONS]", text) for text in commands(binary).values()]
    assert listed == {each[2]: each[1] for each in helps}


def test_every_setting_is_described():
    calls = r"(?<!json)\.(?:optional|require|number|choice|parsed|parsedList|files?|sections?)\(\s*\"(\w+)\""
    sources = [path.read_text() for path in (ROOT / "Sources/LatchkeyServer").rglob("*.swift")]
    readers = [body for source in sources for body in re.findall(r": SettingsReader[,)].*?\n    }\n", source, re.S)]
    names = {name for body in readers for name in re.findall(calls, body)}
    described = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", text_of("docs", "*.md")))))
    assert len(names) > 50 and names - described == set()
