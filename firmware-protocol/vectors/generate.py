"""Print the sensor board's test vectors, from the specification and the standard library alone.

python3 generate.py > board.txt
"""

import struct
import zlib

KINDS = {
    "boot": (1, ""),
    "counts": (2, "i"),
    "newtons": (3, "f"),
    "overload": (4, ""),
    "sensor-error": (5, ""),
    "pose": (6, "fff"),
    "pose-lost": (7, ""),
}

FRAMES: list[tuple[str, int, int, tuple[float, ...]]] = [
    ("boot", 0, 0, ()),
    ("counts", 1, 12500, (81234,)),
    ("counts", 2, 25000, (0,)),
    ("counts", 256, 65536, (-1,)),
    ("counts", 65535, 4294967295, (-2147483648,)),
    ("newtons", 3, 37500, (0.08,)),
    ("newtons", 4, 50000, (-1.5,)),
    ("overload", 5, 62500, ()),
    ("sensor-error", 6, 75000, ()),
    ("pose", 7, 87500, (0.125, -0.2, 3.0)),
    ("pose", 4660, 305419896, (0.1, 0.1, 0.1)),
    ("pose-lost", 8, 100000, ()),
]


def on_the_wire(kind: str, sequence: int, time_us: int, values: tuple[float, ...]) -> bytes:
    number, layout = KINDS[kind]
    contents = struct.pack(f"<BBHI{layout}", 1, number, sequence, time_us, *values)
    contents += struct.pack("<I", zlib.crc32(contents))
    stuffed = b"".join(bytes([len(run) + 1]) + run for run in contents.split(b"\0"))
    return b"\0" + stuffed + b"\0"


if __name__ == "__main__":
    print("# kind sequence time_us values... = bytes on the wire")
    for kind, sequence, time_us, values in FRAMES:
        print(kind, sequence, time_us, *values, "=", on_the_wire(kind, sequence, time_us, values).hex(" "))
