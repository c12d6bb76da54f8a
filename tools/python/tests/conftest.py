"""TIPTILT_BIN names the binary. Each test runs in a folder of its own."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """The working folder, with the examples in it."""
    monkeypatch.setenv("TIPTILT_BIN", str(ROOT / os.environ.get("TIPTILT_BIN", "target/debug/tiptilt")))
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(ROOT / "tools/examples", tmp_path, dirs_exist_ok=True)
