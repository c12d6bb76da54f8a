"""Recordings as pandas tables."""

import json
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from mcap.exceptions import McapError
from mcap.records import Channel, McapRecord, Message, Metadata, Schema
from mcap.stream_reader import StreamReader

from .errors import TiptiltError
from .types import Json

FORMAT = 1
NAMES = {
    "state": ["idle", "armed", "running", "stopping", "faulted"],
    "mode": ["level", "tilt", "position", "tension", "orbit", "external"],
}


def load(run: str | Path, topic: str = "signals") -> pd.DataFrame:
    """One row for each message of `topic`, from a run's folder or its `run.mcap`, through all its parts.

    The plant, the scenario, the settings and the summary are in `attrs`. A cut recording gives what it has,
    with a warning.
    """
    first = Path(run) / "run.mcap" if Path(run).is_dir() else Path(run)
    rows: list[Json] = []
    attrs: Json = {}
    columns: list[str] = []
    schemas: dict[int, Schema] = {}
    channels: dict[int, str] = {}
    for record in _records(first):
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
                attrs["settings"] = json.loads(record.metadata["settings"])
            case Metadata(name="tiptilt.summary"):
                attrs["summary"] = json.loads(record.metadata["json"])
    if "plant" not in attrs:
        raise TiptiltError(f"{first} is not a tiptilt recording")
    if f"/{topic}" not in channels.values():
        raise TiptiltError(f"{first} has no /{topic}, only {', '.join(sorted(set(channels.values())))}")
    if "summary" not in attrs:
        warnings.warn(f"{first} is cut or still being written", stacklevel=2)

    table = pd.DataFrame(rows)
    if topic == "signals":
        table = table.reindex(columns=columns).astype(float)
        for column, names in NAMES.items():
            table[column] = table[column].map(dict(enumerate(names))).astype(pd.CategoricalDtype(names))
    table.attrs.update(attrs)
    return table


def _records(path: Path) -> Iterator[McapRecord]:
    read: set[Path] = set()
    while path not in read:
        read.add(path)
        with open(path, "rb") as file:
            try:
                for record in StreamReader(file).records:
                    yield record
                    if isinstance(record, Metadata) and record.name == "tiptilt.continued":
                        following = path.with_name(Path(record.metadata["next"]).name)
                        path = following if following.exists() else path
            except (McapError, struct.error, ValueError):
                return
