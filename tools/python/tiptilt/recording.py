"""Recordings as pandas tables."""

import json
import math
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import zstandard
from mcap.exceptions import McapError
from mcap.records import Channel, McapRecord, Message, Metadata, Schema, Statistics
from mcap.stream_reader import StreamReader

from .errors import TiptiltError
from .types import Json

FORMAT = 2
NAMES = {
    "state": ["idle", "armed", "running", "stopping", "faulted"],
    "mode": ["level", "tilt", "position", "tension", "orbit", "external"],
}
# Length and time, orbit over bench.
PRESETS = {"tethered": (50.0, 20.0), "free-flight": (700.0, 500.0)}
# A name's ending, and the powers of length, time and mass in its unit. The first that fits counts.
DIMENSIONS = {
    "_m_s2": (1, -2, 0),
    "_m_s": (1, -1, 0),
    "_rad_s": (0, -1, 0),
    "_deg_s": (0, -1, 0),
    "_per_s": (0, -1, 0),
    "_n_m": (2, -2, 1),
    "_n_s": (1, -1, 1),
    "_kg": (0, 0, 1),
    "_hz": (0, -1, 0),
    "_m": (1, 0, 0),
    "_n": (1, -2, 1),
    "_s": (0, 1, 0),
}


def load(run: str | Path, topic: str = "signals", *, orbit: bool = False) -> pd.DataFrame:
    """One row for each message of `topic`, from a run's folder or its `run.mcap`, through all its parts.

    The plant, the scenario, the settings and the summary are in `attrs`. A cut or damaged recording gives
    what it has, with a warning. `orbit` converts each column whose name ends in a unit by the run's `[scale]`.
    """
    first = Path(run) / "run.mcap" if Path(run).is_dir() else Path(run)
    rows: list[Json] = []
    attrs: Json = {}
    columns: list[str] = []
    names: list[str] = list(NAMES)
    schemas: dict[int, Schema] = {}
    channels: dict[int, str] = {}
    damage: list[str] = []
    for record in _records(first, damage):
        match record:
            case Schema():
                schemas[record.id] = record
            case Channel():
                channels[record.id] = record.topic
                if record.topic == f"/{topic}" and record.schema_id in schemas:
                    columns = list(json.loads(schemas[record.schema_id].data).get("properties", []))
            case Message() if channels.get(record.channel_id) == f"/{topic}":
                rows.append(json.loads(record.data))
            case Metadata(name="tiptilt"):
                if int(record.metadata["format"]) > FORMAT:
                    raise TiptiltError(f"{first} is from a newer tiptilt; update this package")
                attrs |= {key: record.metadata[key] for key in ("plant", "scenario", "version", "started_at")}
                names = [
                    signal["name"] for signal in json.loads(record.metadata.get("signals", "[]"))
                ] or names
                attrs["settings"] = json.loads(record.metadata["settings"])
            case Metadata(name="tiptilt.summary"):
                attrs["summary"] = json.loads(record.metadata["json"])
    if "plant" not in attrs:
        raise TiptiltError(f"{first} is not a tiptilt recording: it is a foreign MCAP file, or none")
    if not channels and topic == "signals":
        columns = ["clock_s", *names]
    elif f"/{topic}" not in channels.values():
        raise TiptiltError(f"{first} has no /{topic}, only {', '.join(sorted(set(channels.values())))}")
    if damage:
        attrs.pop("summary", None)
        warnings.warn(f"{first} is cut or damaged: {damage[0]}", stacklevel=2)
    elif "summary" not in attrs:
        warnings.warn(f"{first} is cut or still being written", stacklevel=2)

    table = pd.DataFrame(rows)
    if topic == "signals":
        table = table.reindex(columns=columns).astype(float)
        for column, words in NAMES.items():
            table[column] = table[column].map(dict(enumerate(words))).astype(pd.CategoricalDtype(words))
    if orbit:
        _to_orbit(table, attrs["settings"].get("scale"), first)
    table.attrs.update(attrs)
    return table


def _to_orbit(table: pd.DataFrame, scale: Json | None, run: Path) -> None:
    if not scale:
        raise TiptiltError(f"{run} has no [scale], so it has no orbit units")
    length, time = PRESETS.get(scale.get("preset", ""), (1.0, 1.0))
    factors = (scale.get("length", length), scale.get("time", time), scale.get("mass", 1.0))
    for column in table.select_dtypes("number"):
        powers = next((powers for end, powers in DIMENSIONS.items() if str(column).endswith(end)), (0, 0, 0))
        table[column] *= math.prod(factor**power for factor, power in zip(factors, powers, strict=True))


def _records(path: Path, damage: list[str]) -> Iterator[McapRecord]:
    """The records of each part in turn. What stops the reading is added to `damage`."""
    read: set[Path] = set()
    while path not in read:
        read.add(path)
        following, messages = path, 0
        with open(path, "rb") as file:
            try:
                for record in StreamReader(file, validate_crcs=True).records:
                    yield record
                    messages += isinstance(record, Message)
                    if isinstance(record, Statistics) and record.message_count != messages:
                        raise ValueError(f"it has {messages} of its {record.message_count} messages")
                    if isinstance(record, Metadata) and record.name == "tiptilt.continued":
                        following = path.with_name(Path(record.metadata["next"]).name)
            except (McapError, struct.error, ValueError, RuntimeError, zstandard.ZstdError) as error:
                damage.append(f"{path.name}: {str(error) or 'it has no end, or is still being written'}")
                return
        path = following if following.exists() else path
