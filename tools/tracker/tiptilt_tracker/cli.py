"""The command line."""

import argparse
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from . import lens, pages, video
from .common import BadInput, CameraFailed
from .stream import Destination, stream
from .tracker import Setup, Tracker

EXIT_BAD_INPUT = 2
EXIT_CAMERA_FAILED = 3
EXIT_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except (BadInput, CameraFailed) as error:
        print(f"error: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT if isinstance(error, BadInput) else EXIT_CAMERA_FAILED
    except BrokenPipeError:
        return 0
    except OSError as error:
        print(f"error: {error.filename or 'system'}: {error.strerror}", file=sys.stderr)
        return EXIT_BAD_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return 0


def _track(options: argparse.Namespace) -> None:
    if options.to is None and not options.json:
        raise BadInput("the poses would go nowhere: give --to HOST:PORT, --json or both")
    calibration = lens.read_lens(options.lens) if options.lens else None
    setup = Setup(tuple(options.corners_m), options.marker_height_m, options.camera_distance_m, calibration)
    frames = _frames(options)
    if options.to is not None and not video.is_camera(options.source):
        frames = video.in_real_time(frames)
    stream(frames, Tracker(setup), options.to, echo=options.json)


def _calibrate(options: argparse.Namespace) -> None:
    _check_new(options.output)
    print(f"looking for up to {lens.MAX_VIEWS} views of the chessboard", file=sys.stderr)
    calibration, error_px = lens.calibrate(frame.image for frame in _frames(options))
    print(f"focal length {calibration.matrix[0, 0]:.0f} px, RMS error {error_px:.2f} px", file=sys.stderr)
    _save(options.output, calibration.to_yaml())


def _frames(options: argparse.Namespace) -> Iterator[video.Frame]:
    if video.is_camera(options.source):
        return video.camera_frames(
            options.source, options.size_px and tuple(options.size_px), options.rate_hz
        )
    return video.file_frames(Path(options.source), options.rate_hz)


def _check_new(path: Path) -> None:
    if path.exists():
        raise BadInput(f"{path} exists already: remove it, or choose another name")
    if not path.parent.is_dir():
        raise BadInput(f"{path.parent}: no such folder")


def _save(path: Path, text: str) -> None:
    _check_new(path)
    path.write_text(text, encoding="utf-8")
    print(f"wrote {path}", file=sys.stderr)


def _between(low: float, high: float, kind: Callable[[str], float] = float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {low:g} and {high:g}; mind the unit")
        return kind(text)

    return number


def _destination(text: str) -> Destination:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 65536):
        raise argparse.ArgumentTypeError(f"{text} is not HOST:PORT, such as 127.0.0.1:5005")
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_DGRAM)
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot find {host}: {error.strerror}") from error
    # `localhost` often lists IPv6 first, while the bench listens on IPv4.
    family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return Destination(family, str(address[0]), int(port))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tiptilt-tracker", description="Track the floater with a camera.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=f"Example:\n  tiptilt-tracker {name} {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    track = command(
        "track",
        "Send the floater's pose to tiptilt",
        "0 --corners-m 0.70 0.47 --marker-height-m 0.05 --camera-distance-m 1.0 --to 127.0.0.1:5005",
    )
    _add_source(track)
    _add_tracking(track)
    track.set_defaults(run=_track)

    markers = command("markers", "Write a page of the five markers, to print", "markers.svg")
    markers.add_argument("output", type=Path, help="the SVG file to create")
    markers.add_argument("--side-mm", type=_between(10, 500), default=45, help="of the black square (45)")
    markers.set_defaults(run=lambda options: _save(options.output, pages.markers_page(options.side_mm)))

    chessboard = command("chessboard", "Write the chessboard that `lens` looks for", "chessboard.svg")
    chessboard.add_argument("output", type=Path, help="the SVG file to create")
    chessboard.set_defaults(run=lambda options: _save(options.output, pages.chessboard_page()))

    calibrate = command("lens", "Calibrate the lens from views of the chessboard", "0 lens.yaml")
    _add_source(calibrate)
    calibrate.add_argument("output", type=Path, help="the YAML file to create")
    calibrate.set_defaults(run=_calibrate)
    return parser


def _add_source(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", help="a camera, such as 0 or /dev/video0, or a video file")
    add("--size-px", type=_between(64, 16384, int), nargs=2, metavar=("W", "H"), help="a camera's image size")
    add("--rate-hz", type=_between(1, 1000), metavar="HZ", help="frames a second, if not the source's own")


def _add_tracking(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--corners-m",
        type=_between(0.05, 20),
        nargs=2,
        required=True,
        metavar=("X", "Y"),
        help="distances between the centres of the corner markers",
    )
    add(
        "--marker-height-m",
        type=_between(-1, 2),
        required=True,
        metavar="M",
        help="of the floater's marker above the corner markers",
    )
    camera = parser.add_mutually_exclusive_group().add_argument
    camera(
        "--camera-distance-m",
        type=_between(0.1, 20),
        metavar="M",
        help="from the lens to the middle of the corner markers",
    )
    camera("--lens", type=Path, metavar="FILE", help="a calibration made by `lens`, or by OpenCV")
    add("--to", type=_destination, metavar="HOST:PORT", help="where the bench's camera listens")
    add("--json", action="store_true", help="print each pose on standard output")
