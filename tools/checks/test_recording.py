"""Open recordings with the `mcap` package from PyPI, which shares no code with tiptilt.

Needs `mcap`, `jsonschema` and `pytest`, and the binary at TIPTILT_BIN (default: target/debug/tiptilt).
"""

import csv
import io
import json
import os
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import pytest
from jsonschema import Draft202012Validator
from mcap.reader import NonSeekingReader, make_reader
from mcap.writer import CompressionType, IndexType, Writer

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / os.environ.get("TIPTILT_BIN", "target/debug/tiptilt")
FIXTURE = ROOT / "hil-tests/fixtures/format-1"

BROKEN = """
duration_s = 1
[[step]]
mode = "position"
target_m = [0.02, 0.0]
[[fault]]
at_s = 0.2
"""
SCENARIOS = {
    "spool": (ROOT / "configs/scenarios/deploy.toml").read_text(),
    "halt": BROKEN + 'kind = "emergency_stop"',
    "not-finite": BROKEN + 'kind = "diverge"',
    "alarm": BROKEN + 'kind = "alarm"\ndevice = "roll"',
    "lost": BROKEN + 'kind = "lose"\ndevice = "camera"',
}


def tiptilt(*arguments: object) -> str:
    done = subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1, 3), done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=SCENARIOS)
def run(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "scenario.toml").write_text(SCENARIOS[request.param])
    tiptilt("run", folder / "scenario.toml", "--seed", 5, "--out", folder)
    return folder


def strict_json(data: bytes) -> Any:
    return json.loads(data, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def validate(recording: Path) -> Counter[str]:
    """Check every checksum and message, and count the messages by topic."""
    validators: dict[int, Draft202012Validator] = {}
    counts: Counter[str] = Counter()
    with recording.open("rb") as file:
        for schema, channel, message in NonSeekingReader(file, validate_crcs=True).iter_messages():
            assert schema and (schema.encoding, channel.message_encoding) == ("jsonschema", "json")
            if schema.id not in validators:
                Draft202012Validator.check_schema(json.loads(schema.data))
                validators[schema.id] = Draft202012Validator(json.loads(schema.data))
            validators[schema.id].validate(strict_json(message.data))
            counts[channel.topic] += 1
    return counts


def test_every_message_is_valid_against_its_schema(run: Path) -> None:
    counts = validate(run / "run.mcap")
    cycles = json.loads((run / "summary.json").read_text())["timing"]["cycles"]
    assert counts["/signals"] == counts["/cycle"] >= cycles > 0
    assert counts["/requests"] > 0 and counts["/events"] > 0


def test_the_stored_recording_of_format_1_is_valid() -> None:
    assert set(validate(FIXTURE / "run.mcap")) == {
        "/signals",
        "/cycle",
        "/requests",
        "/events",
        "/injections",
    }


def test_the_index_leads_to_the_settings_and_the_summary(run: Path) -> None:
    with (run / "run.mcap").open("rb") as file:
        records = {record.name: record.metadata for record in make_reader(file).iter_metadata()}
    assert (records["tiptilt"]["format"], records["tiptilt"]["seed"]) == ("2", "5")
    assert json.loads(records["tiptilt"]["settings"])["floater"]["mass_kg"] == 1.0
    assert json.loads(records["tiptilt.summary"]["json"]) == json.loads((run / "summary.json").read_text())


def test_the_signals_are_flat_and_equal_the_export(run: Path) -> None:
    rows = list(csv.DictReader(io.StringIO(tiptilt("export", run, "--csv", "-", "--all"))))
    with (run / "run.mcap").open("rb") as file:
        messages = [message for _, _, message in make_reader(file).iter_messages(topics=["/signals"])]
    assert messages[-1].log_time - messages[0].log_time == (len(rows) - 1) * 10_000_000
    for row, message in zip(rows, messages, strict=True):
        signals = strict_json(message.data)
        for name in row.keys() - {"t_s", "state", "mode"}:
            assert signals.get(name) == (float(row[name]) if row[name] else None)


def rewrite(source: Path, target: Path, has_metadata: bool = True, **options: Any) -> None:
    """Copy the messages into small chunks, and put the metadata after them."""
    with source.open("rb") as file, target.open("wb") as out:
        reader, writer = make_reader(file), Writer(out, chunk_size=20_000, **options)
        writer.start(library="a rewriter")
        channels: dict[int, int] = {}
        for schema, channel, message in reader.iter_messages():
            assert schema
            if channel.id not in channels:
                schema_id = writer.register_schema(schema.name, schema.encoding, schema.data)
                channels[channel.id] = writer.register_channel(channel.topic, "json", schema_id)
            writer.add_message(channels[channel.id], message.log_time, message.data, message.publish_time)
        for record in reader.iter_metadata() if has_metadata else []:
            writer.add_metadata(record.name, record.metadata)
        writer.finish()


@pytest.mark.parametrize(
    "options",
    [
        {"compression": CompressionType.ZSTD, "enable_data_crcs": True},
        {"compression": CompressionType.LZ4, "index_types": IndexType.NONE},
        {"compression": CompressionType.NONE, "enable_crcs": False, "use_statistics": False},
        {"use_chunking": False},
    ],
)
def test_a_rewrite_reads_as_the_original(run: Path, tmp_path: Path, options: dict[str, Any]) -> None:
    copy = tmp_path / "copy.mcap"
    rewrite(run / "run.mcap", copy, **options)
    assert tiptilt("export", copy, "--csv", "-") == tiptilt("export", run, "--csv", "-")
    assert json.loads(tiptilt("report", copy, "--json")) == json.loads((run / "summary.json").read_text())
    assert json.loads(tiptilt("replay", copy, "--json"))["exact"]


def test_a_foreign_file_is_named_as_foreign(tmp_path: Path) -> None:
    rewrite(FIXTURE / "run.mcap", tmp_path / "other.mcap", has_metadata=False)
    done = subprocess.run(
        [BINARY, "report", tmp_path / "other.mcap"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 2 and "foreign" in done.stderr and "a rewriter" in done.stderr
