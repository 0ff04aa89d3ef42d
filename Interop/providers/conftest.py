"""Drives `latchkey login` and its sister commands against providers that we did not write."""

import json
import os
import subprocess
import threading

import pytest
import requests


class Cli:
    def __init__(self, binary, home):
        self.binary, self.home = binary, home
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("LATCHKEY_")}
        self.environment = inherited | {"LATCHKEY_HOME": str(home)}

    def start(self, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen([self.binary, *arguments], env=self.environment, text=True, **pipes)
        deadline = threading.Timer(60, process.kill)
        deadline.daemon = True
        deadline.start()
        return process

    @staticmethod
    def finish(process, status=0):
        output, errors = process.communicate()
        assert process.returncode == status, errors
        return (errors if status else output).strip()

    def run(self, *arguments, status=0):
        return self.finish(self.start(*arguments), status)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    @staticmethod
    def printed_url(process):
        for line in process.stderr:
            if line.startswith("http"):
                return line.strip()
            print(line, end="")
        raise AssertionError("login printed no URL")

    def login(self, issuer, *arguments, browse=requests.get):
        process = self.start("login", "--issuer", issuer, "--no-browser", *arguments)
        page = browse(self.printed_url(process))
        assert "You can close this tab" in page.text, page.url
        return self.finish(process)

    def saved_session(self):
        (item,) = self.home.glob("session.*.item")
        return json.loads(item.read_text())


@pytest.fixture
def cli(binary, tmp_path):
    return Cli(binary, tmp_path / "home")
