"""The installed package against a real daemon. TIPTILT_BIN names the binary."""

import csv
import io
import json
import os
import re
import socket
import subprocess
import sys
import urllib.request
from itertools import islice
from pathlib import Path

import jsonschema
import numpy as np
import openapi_spec_validator
import pytest

import tiptilt

ROOT = Path(__file__).resolve().parents[3]
BINARY = ROOT / os.environ.get("TIPTILT_BIN", "target/debug/tiptilt")


@pytest.fixture
def plotjuggler():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(60)
        yield listener


@pytest.fixture
def url(tmp_path, plotjuggler):
    command = [BINARY, "serve", "--listen", "127.0.0.1:0", "--split-mb", "0.1", "--set", "twin.segments=5"]
    command += ["--min-free-mb", "10", "--plotjuggler", f"127.0.0.1:{plotjuggler.getsockname()[1]}"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as daemon:
        yield daemon.stdout.readline().strip()
        daemon.terminate()


def test_the_documented_example_runs_and_its_split_recording_matches_the_export(url, tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
    subprocess.run(
        [sys.executable, "-c", example], cwd=tmp_path, env=os.environ | {"TIPTILT_URL": url}, check=True
    )

    run = tmp_path / "first-run"
    assert len(list(run.glob("*.mcap"))) > 1
    table = tiptilt.load(run)
    exported = subprocess.check_output([BINARY, "export", run, "--csv", "-"], text=True)
    expected = [float(row["x_m"]) for row in csv.DictReader(io.StringIO(exported)) if row["t_s"]]
    assert table.dropna(subset="t_s")["x_m"].tolist() == expected
    last = table[table["state"] == "running"].iloc[-1]
    assert np.hypot(last["true_x_m"] - 0.05, last["true_y_m"] - 0.02) < 0.003
    assert table.attrs["summary"]["outcome"] == "pass"
    assert tiptilt.load(run, "notes")["text"].tolist() == ["settled"]

    cut = tmp_path / "cut.mcap"
    cut.write_bytes((run / "run.mcap").read_bytes()[:60_001])
    with pytest.warns(UserWarning, match="cut"):
        assert 0 < len(tiptilt.load(cut)) < len(table)


def test_an_exception_stops_the_table_and_a_fault_ends_a_wait(url):
    with pytest.raises(ZeroDivisionError), tiptilt.Table(url) as table:
        table.arm()
        table.move_to(np.float32(0.01), 0)
        raise ZeroDivisionError
    status = table.status()
    assert (status["state"], status["control"]) == ("idle", None)

    with tiptilt.Table(url) as table:
        table.arm()
        with pytest.raises(tiptilt.Refused) as refusal:
            table.move_to(5, 0)
        assert refusal.value.key == "target_m"
        table.move_to(0.1, 0)
        table.inject("silence", "camera")
        with pytest.raises(tiptilt.Faulted, match="pose_stale"):
            table.wait_until_settled()


def test_the_description_is_valid_openapi_and_fits_real_answers(url, plotjuggler):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"{url}/api/v1/openapi.json"
    ) as answer:
        description = json.load(answer)
    openapi_spec_validator.validate(description)

    table = tiptilt.Table(url)
    run = table.run("position-lqr", overrides=["duration_s=0.2", "check=[]"])
    assert run["summary"]["outcome"] == "pass"
    samples = list(islice(table.telemetry(), 3))
    answers = {
        "Status": table.status(),
        "StoredRun": run,
        "Frame": samples[0],
        "Preview": table.preview_gains(),
    }
    for name, answer in answers.items():
        jsonschema.validate(answer, description | {"$ref": f"#/components/schemas/{name}"})
    assert samples[0]["clock_s"] < samples[2]["clock_s"]
    assert {"timestamp", "state", "length_m"} <= json.loads(plotjuggler.recv(4096)).keys()
