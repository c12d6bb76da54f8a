"""Hold the Python package's tables against the binary's own.

Needs the `tiptilt` package and `pytest`, and the binary at TIPTILT_BIN (default: target/debug/tiptilt).
"""

import io
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import tiptilt

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / os.environ.get("TIPTILT_BIN", "target/debug/tiptilt")
SCENARIO = """
duration_s = 1
scale = { preset = "tethered", mass = 3 }
step = [{ mode = "position", target_m = [-0.02, 0] }]
check = [{ signal = "x_m", max = 1 }, { signal = "x_m", min = -1 }]
metric = [{ name = "reach", signal = "x_m", stat = "min" }]
"""


def command(*arguments: object) -> io.BytesIO:
    return io.BytesIO(subprocess.run([BINARY, *map(str, arguments)], capture_output=True, check=True).stdout)


@pytest.fixture
def runs(tmp_path: Path) -> Path:
    (tmp_path / "hop.toml").write_text(SCENARIO)
    for seed, folder in enumerate(["b", "a/deep"]):
        command(
            "run",
            tmp_path / "hop.toml",
            "--seed",
            seed,
            "--label",
            f"build=v{seed}",
            "--out",
            tmp_path / folder,
        )
    return tmp_path


def test_load_runs_is_the_table_of_tiptilt_runs(runs: Path) -> None:
    table = tiptilt.load_runs(runs, scenario="hop")
    listed = pd.read_csv(command("runs", runs, "--csv", "-"))
    assert list(table.columns) == list(listed.columns)
    assert list(table["label.build"]) == ["v0", "v1"]
    for column in ["check.x_m", "check.x_m (2)", "metric.reach"]:
        assert list(table[column]) == pytest.approx(list(listed[column]))
    assert tiptilt.load_runs(runs, scenario="other").empty


def test_orbit_units_follow_the_scale(runs: Path) -> None:
    bench, orbit = tiptilt.load(runs / "b"), tiptilt.load(runs / "b", orbit=True)
    exported = pd.read_csv(command("export", runs / "b", "--csv", "-", "--orbit"))
    for column, factor in {"t_s": 20, "x_m": 50, "vx_m_s": 2.5, "tension_n": 0.375, "roll_deg": 1}.items():
        expected = pytest.approx(factor * bench[column].iloc[-1])
        assert orbit[column].iloc[-1] == expected and exported[column].iloc[-1] == expected


def test_a_chunk_with_a_wrong_opcode_is_not_lost_in_silence(runs: Path) -> None:
    data = bytearray((runs / "b/run.mcap").read_bytes())
    data[data.index(b"\x04\0\0\0zstd") - 37] = 0x86
    (runs / "b/run.mcap").write_bytes(data)
    with pytest.warns(UserWarning, match="damaged"):
        assert "summary" not in tiptilt.load(runs / "b").attrs
