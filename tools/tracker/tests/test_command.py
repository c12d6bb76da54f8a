import json
import math
import re
import socket
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import scene
from scene import OBLIQUE, WIDE_ANGLE, corners, cover, floater, render

from tiptilt_tracker.cli import main
from tiptilt_tracker.common import BadInput
from tiptilt_tracker.lens import Lens, read_lens

TABLE = ["--corners-m", "0.70", "0.47", "--marker-height-m", "0.05"]
DISTANCE = ["--camera-distance-m", "1.1"]
PATH = [(0.25 * math.cos(n / 2), 0.15 * math.sin(n / 2), n / 5 - 1) for n in range(12)]
COVERED = {5, 6}
LENS = Lens(np.array([[800.0, 0, 320], [0, 800, 240], [0, 0, 1]]), np.array([-0.2, 0, 0, 0, 0]), (640, 480))


def write_video(path, images):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, (scene.WIDTH, scene.HEIGHT))
    for image in images:
        writer.write(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR))
    writer.release()
    return str(path)


def film(path, camera):
    def cards(n):
        return [*corners(), floater(*PATH[n]), *([cover(*PATH[n][:2])] if n in COVERED else [])]

    return write_video(path, (render(camera, cards(n), n) for n in range(len(PATH))))


def assert_follows_the_path(messages):
    for n, (message, (x_m, y_m, yaw_rad)) in enumerate(zip(messages, PATH, strict=True)):
        assert (message["frame"], message["t"]) == (n, pytest.approx(n / 30, abs=1e-6))
        assert message["valid"] is (n not in COVERED)
        if message["valid"]:
            assert math.hypot(message["x"] - x_m, message["y"] - y_m) < 0.001
            assert message["yaw"] == pytest.approx(yaw_rad, abs=0.01)
        else:
            assert "x" not in message


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return film(tmp_path_factory.mktemp("video") / "my run é.avi", OBLIQUE)


def test_from_a_video_file_to_a_socket(video):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as bench:
        bench.bind(("127.0.0.1", 0))
        bench.settimeout(30)
        to = ["--to", f"127.0.0.1:{bench.getsockname()[1]}"]
        command = [sys.executable, "-m", "tiptilt_tracker", "track", video, *TABLE, *DISTANCE, *to]
        subprocess.run(command, check=True, cwd=Path(__file__).parents[1])
        assert_follows_the_path([json.loads(bench.recv(1024)) for _ in PATH])


def test_calibrating_a_wide_lens_and_tracking_through_it(tmp_path, capsys):
    squares = np.pad(np.indices((10, 7)).sum(axis=0) % 2, 1, constant_values=1)
    cells = np.where(squares, scene.WHITE, scene.BLACK)
    random = np.random.default_rng(2)

    def view(x_m, y_m):
        axes = scene.rotation(0, random.uniform(-0.5, 0.5)) @ scene.rotation(1, random.uniform(-0.5, 0.5))
        return render(WIDE_ANGLE, [scene.Card(cells, 0.02, np.array([x_m, y_m, 0.35]), axes)])

    views = (view(x_m, y_m) for x_m in (-0.22, -0.11, 0.02, 0.16) for y_m in (-0.17, -0.11, -0.04))
    lens = tmp_path / "lens.yaml"
    assert main(["lens", write_video(tmp_path / "board.avi", views), str(lens)]) == 0
    assert read_lens(lens).matrix[0, 0] == pytest.approx(WIDE_ANGLE.focal_px, rel=0.01)

    assert main(["track", film(tmp_path / "run.avi", WIDE_ANGLE), *TABLE, "--lens", str(lens), "--json"]) == 0
    assert_follows_the_path([json.loads(line) for line in capsys.readouterr().out.splitlines()])


def test_the_printed_markers_are_the_tracked_ones_at_their_size(tmp_path):
    assert main(["markers", str(tmp_path / "page.svg"), "--side-mm", "48"]) == 0
    page = ElementTree.parse(tmp_path / "page.svg").getroot()
    assert page.get("viewBox") == f"0 0 {page.get('width')} {page.get('height')}".replace("mm", "")
    for marker_id, path in zip(range(5), page.findall(".//{*}path"), strict=True):
        black = {(int(row), int(column)) for column, row in re.findall(r"M(\d) (\d)", path.get("d"))}
        assert black == set(map(tuple, np.argwhere(scene.marker(marker_id, 0, 0).cells == scene.BLACK)))
        assert path.get("transform") == "scale(8)"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_lens_file_saved_on_windows(tmp_path, encoding):
    (tmp_path / "lens.yaml").write_text(LENS.to_yaml(), encoding, newline="\r\n")
    assert read_lens(tmp_path / "lens.yaml").to_yaml() == LENS.to_yaml()


@pytest.mark.parametrize(
    "old, new, problem",
    [
        ("800.", ".nan", "camera_matrix must"),
        ("camera_matrix", "matrix", "camera_matrix must"),
        ("distortion_coefficients", "d", "distortion_coefficients must"),
        ("640", "wide", "image_width"),
        ("]", "", "not an OpenCV"),
    ],
)
def test_a_damaged_lens_file(tmp_path, old, new, problem):
    (tmp_path / "lens.yaml").write_text(LENS.to_yaml().replace(old, new))
    with pytest.raises(BadInput, match=f"lens.yaml: {problem}"):
        read_lens(tmp_path / "lens.yaml")


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["track", "missing.avi", *TABLE, *DISTANCE, "--json"], 2, "missing.avi: no such file"),
        (["track", "lens.yaml", *TABLE, *DISTANCE, "--json"], 2, "not a video"),
        (["track", "/dev/no-such-camera", *TABLE, *DISTANCE, "--json"], 3, "cannot open camera"),
        (["track", "VIDEO", *TABLE, "--json"], 2, "give --camera-distance-m or --lens"),
        (["track", "VIDEO", *TABLE, *DISTANCE], 2, "give --to"),
        (["track", "VIDEO", *TABLE, *DISTANCE, "--to", "5005"], 2, "not HOST:PORT"),
        (["track", "VIDEO", *TABLE, "--camera-distance-m", "nan", "--json"], 2, "not between"),
        (["track", "VIDEO", *TABLE, *DISTANCE, "--corners-m", "700", "470", "--json"], 2, "mind the unit"),
        (["track", "VIDEO", *TABLE, "--lens", "missing.yaml", "--json"], 2, "missing.yaml"),
        (
            ["track", "VIDEO", *TABLE, "--lens", "lens.yaml", "--json"],
            2,
            "640x480 images, but these are 1280",
        ),
        (["lens", "VIDEO", "new.yaml"], 2, "found 0 different views"),
        (["chessboard", "lens.yaml"], 2, "exists already"),
    ],
)
def test_bad_input(video, tmp_path, monkeypatch, capsys, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    Path("lens.yaml").write_text(LENS.to_yaml())
    with pytest.raises(SystemExit) as stopped:
        sys.exit(main([video if argument == "VIDEO" else argument for argument in arguments]))
    assert stopped.value.code == status
    assert message in capsys.readouterr().err
