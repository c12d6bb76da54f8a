"""Many stored runs as one pandas table."""

import json
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from .errors import TiptiltError
from .types import Json

FIELDS = [
    "started_at",
    "scenario",
    "plant",
    "outcome",
    "reason",
    "seed",
    "version",
    "settings_hash",
    "elapsed_s",
]
GROUPS = ["label.", "check.", "passed.", "metric."]


def load_runs(folder: str | Path = "runs", scenario: str | None = None) -> pd.DataFrame:
    """One row for each run in `folder` and below it, the oldest first, with the columns of `tiptilt runs`.

    A run without a readable summary is left out, with a warning.
    """
    root = Path(folder)
    if not root.is_dir():
        raise TiptiltError(f"{root} is not a folder; name the one that holds the runs")
    rows = []
    for run in sorted({file.parent for name in ("summary.json", "run.mcap") for file in root.rglob(name)}):
        try:
            rows.append(_row(run, json.loads((run / "summary.json").read_bytes())))
        except (OSError, ValueError, KeyError, TypeError) as error:
            warnings.warn(
                f"{run} is left out ({error!r}); `tiptilt report` writes a missing summary", stacklevel=2
            )
    rows = sorted(
        (row for row in rows if scenario in (None, row["scenario"])), key=lambda row: row["started_at"]
    )
    others = dict.fromkeys(key for group in GROUPS for row in rows for key in row if key.startswith(group))
    table = pd.DataFrame(rows, columns=["run", *FIELDS, *others])
    table["started_at"] = pd.to_datetime(table["started_at"], utc=True)
    return table


def _row(run: Path, summary: Json) -> Json:
    row: Json = {"run": str(run)} | {field: summary[field] for field in FIELDS}
    row |= {f"label.{key}": value for key, value in summary.get("labels", {}).items()}
    for name, check in _told_apart(summary["checks"]):
        row[f"check.{name}"] = check["value"]
        row[f"passed.{name}"] = check["passed"] if check.get("judged", True) else None
    return row | {
        f"metric.{name}": metric["value"] for name, metric in _told_apart(summary.get("metrics", []))
    }


def _told_apart(results: list[Json]) -> Iterator[tuple[str, Json]]:
    """Each result with its name, which has a number after it if it came before."""
    counts: Counter[str] = Counter()
    for result in results:
        name = result["name"]
        counts[name] += 1
        yield (name if counts[name] == 1 else f"{name} ({counts[name]})"), result
