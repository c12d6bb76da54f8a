"""Read a suite's JUnit XML with `junitparser`, which shares no code with tiptilt.

Needs `junitparser` and `pytest`, and the binary at TIPTILT_BIN (default: target/debug/tiptilt).
"""

import json
import os
import subprocess
from pathlib import Path

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / os.environ.get("TIPTILT_BIN", "target/debug/tiptilt")

AWKWARD = """a < b & "c" 'd' ]]> µ"""
REST = "duration_s = 0.2\n"
FAILING = (
    f"{REST}name = {json.dumps(AWKWARD)}\n[[check]]\nname = {json.dumps(AWKWARD)}\nsignal = 'x_m'\nmin = 0.1"
)


def run_suite(folder: Path, scenarios: list[str], exit_code: int) -> tuple[JUnitXml, list[TestCase]]:
    for index, text in enumerate(scenarios):
        (folder / f"{index}.toml").write_text(text, encoding="utf-8")
    done = subprocess.run([BINARY, "test", ".", "--junit", "ci/junit.xml"], cwd=folder, check=False)
    assert done.returncode == exit_code
    report = JUnitXml.fromfile(str(folder / "ci/junit.xml"))
    return report, [case for suite in report for case in suite]


def test_a_failure_keeps_its_name_and_names_its_plant(tmp_path: Path) -> None:
    _, [case] = run_suite(tmp_path, [FAILING], exit_code=1)
    [failure] = case.result
    assert (case.name, case.classname) == (AWKWARD, "tiptilt.twin")
    assert isinstance(failure, Failure)
    assert str(failure.message).startswith(f"on the twin: {AWKWARD}: ")
    assert "below the limit of 0.1 m" in str(failure.message)


def test_outcomes_stay_distinct(tmp_path: Path) -> None:
    runaway = "duration_s = 4\nstep = [{ mode = 'tilt', roll_deg = 1 }]"
    report, cases = run_suite(tmp_path, [REST, FAILING, runaway, REST + "plants = ['hardware']"], exit_code=3)
    assert (report.tests, report.failures, report.errors, report.skipped) == (4, 1, 1, 1)
    assert [[type(result) for result in case.result] for case in cases] == [[], [Failure], [Error], [Skipped]]
    assert cases[2].result[0].type == "fault"


def test_characters_that_xml_cannot_hold_do_not_spoil_the_file(tmp_path: Path) -> None:
    _, [case] = run_suite(tmp_path, [REST + r'name = "a\u0000\u0007b\uFFFF"'], exit_code=0)
    assert case.name == "ab\ufffd"


def test_requirements_are_cases_of_their_own(tmp_path: Path) -> None:
    report, cases = run_suite(tmp_path, [FAILING + "\nrequirement = 'R<1>'"], exit_code=1)
    assert [suite.name for suite in report] == ["tiptilt on the twin", "requirements on the twin"]
    assert cases[1].name == "R<1>" and isinstance(cases[1].result[0], Failure)
