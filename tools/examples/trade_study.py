"""Ranks tethers and guides by how they deploy and retrieve on the twin: python3 trade_study.py --out study"""

import argparse
import csv
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

# The options that are ranked, each with its flag and its usual values.
OPTIONS = {
    "tether.material": ("--materials", "cotton,kevlar,spectra,zylon"),
    "tether.diameter_m": ("--diameters", "0.0001,0.00016,0.0003"),
    "twin.spool.friction": ("--frictions", "0,0.1,0.3"),
}
# What the controller is not told.
UNCERTAIN = ["twin.floater.mass_kg=normal(1,0.02)", "twin.table.lag_s=uniform(0.18,0.22)"]
SCENARIOS = {"Deployment": "trade-deploy", "Retrieval": "trade-retrieve"}
CAVEAT = (
    "The twin judges stiffness, weight and the guide's friction. It cannot judge ageing (ultraviolet light,\n"
    "atomic oxygen, heat), debris, twist, strength or the tether's shape, which may well decide the choice."
)

Run = dict[str, str]


@dataclass
class Score:
    """How one combination of the options did. The figures are medians over its runs."""

    option: tuple[str, ...]
    runs: int
    passed: int
    refused: int
    peak_n: float | None
    least_n: float | None
    arrival_s: float | None

    @classmethod
    def of(cls, option: tuple[str, ...], runs: list[Run]) -> "Score":
        def median(check: str) -> float | None:
            values = [float(cell) for run in runs for name, cell in run.items() if check in name and cell]
            return statistics.median(values) if values else None

        outcomes = [run["outcome"] for run in runs]
        figures = map(median, ["peak tension", "least tension", "arrival"])
        return cls(option, len(runs), outcomes.count("pass"), outcomes.count("refused"), *figures)

    def rank(self) -> tuple[int, float]:
        """The most passes first, and then the lowest peak. A run that was refused is no pass."""
        return -self.passed, float("inf") if self.peak_n is None else self.peak_n

    def cells(self) -> list[str]:
        figures = [(self.peak_n, 3), (self.least_n, 3), (self.arrival_s, 1)]
        numbers = ["" if value is None else f"{value:.{digits}f}" for value, digits in figures]
        return [*self.option, f"{self.passed} of {self.runs}", str(self.refused), *numbers]


def sweep(scenario: str, folder: Path, flags: list[str]) -> list[Score]:
    binary = os.environ.get("TIPTILT_BIN", "tiptilt")
    command = [binary, "sweep", scenario, "--min-pass-rate", "0", "--out", str(folder), *flags]
    if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode:
        sys.exit(f"the sweep of {scenario} did not finish")
    by_option = defaultdict(list)
    with (folder / "runs.csv").open(newline="", encoding="utf-8") as file:
        for run in csv.DictReader(file):
            by_option[tuple(run[key].strip('"') for key in OPTIONS)].append(run)
    return sorted((Score.of(option, runs) for option, runs in by_option.items()), key=Score.rank)


def table(scores: list[Score]) -> str:
    headings = ["Rank", "Material", "Diameter, m", "Guide friction", "Passed", "Refused"]
    headings += ["Peak, N", "Least, N", "Arrival, s"]
    rows = [[str(rank), *score.cells()] for rank, score in enumerate(scores, 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `tiptilt sweep`.")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the sweeps and the ranking")
    parser.add_argument("--runs", default="10", help="for each combination")
    for key, (flag, values) in OPTIONS.items():
        parser.add_argument(flag, dest=key, default=values, metavar="A,B,...", help=f"default: {values}")
    arguments, flags = parser.parse_known_args()

    flags += ["--runs", arguments.runs]
    for varied in [f"{key}={vars(arguments)[key]}" for key in OPTIONS] + UNCERTAIN:
        flags += ["--vary", varied]
    sections = [
        f"## {title}\n\n{table(sweep(scenario, arguments.out / scenario, flags))}"
        for title, scenario in SCENARIOS.items()
    ]
    page = "\n\n".join(["# Tether trade study", CAVEAT, *sections]) + "\n"
    (arguments.out / "ranking.md").write_text(page, encoding="utf-8")
    print(page, end="")


if __name__ == "__main__":
    main()
