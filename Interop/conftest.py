"""Fixtures that every folder of tests shares."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def binary():
    path = Path(os.environ.get("LATCHKEY_BINARY", ROOT / ".build/debug/latchkey"))
    assert path.exists(), "build the binary first, with make test"
    return str(path)


@pytest.fixture(scope="session")
def vectors():
    path = Path(os.environ.get("LATCHKEY_VECTORS", ROOT.parent / "shared/vectors"))
    if not path.is_dir():
        pytest.skip("the folder of public test vectors is missing")
    return path
