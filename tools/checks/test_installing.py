"""Run the manual's check of an installation from an empty folder.

Needs the Python package and `pytest`, and the binary at TIPTILT_BIN (default: target/debug/tiptilt).
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / os.environ.get("TIPTILT_BIN", "target/debug/tiptilt")


def test_the_python_check_needs_no_checkout(tmp_path: Path) -> None:
    page = (ROOT / "docs/installing.md").read_text(encoding="utf-8")
    program = page.split("```python\n")[1].split("```")[0]
    environment = os.environ | {"TIPTILT_BIN": str(BINARY)}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment)
    assert printed == b"pass\n"
