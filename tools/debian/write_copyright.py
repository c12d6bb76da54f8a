"""Write the Debian package's copyright file. Run it after a change of dependencies; it needs cargo.

The binary is linked statically, so the file lists every crate in it, with the notices from the crate's
own licence files.
"""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
HEADER = """\
Format: https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/
Upstream-Name: tiptilt
Comment: Written by tools/debian/write_copyright.py.
 The binary is linked statically with Rust's standard library and with the
 crates listed as crates/NAME-VERSION. Their source is unchanged, and
 `cargo vendor` fetches it in a checkout of tiptilt. Where a crate offers a
 choice of licences, the one named here is the one used.

Files: *
Copyright: 2026 The tiptilt developers
License: MIT

Files: rust/library/*
Copyright: The Rust Project Developers
 Unicode, Inc.
License: MIT and Unicode-3.0
"""
# The first that a crate offers is used. A crate that offers none of these stops the script.
LICENCES = ["MIT", "MIT-0", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "Zlib", "MPL-2.0"]
# Code or data that a crate bundles without declaring it: the file with its notice, and its licence.
BUNDLED = {
    "lz4-sys": ("liblz4/lib/LICENSE", "BSD-2-Clause"),
    "regex-syntax": ("src/unicode_tables/LICENSE-UNICODE", "Unicode-DFS-2016"),
    "tracing-core": ("src/spin/LICENSE", "MIT"),
    "zstd-sys": ("zstd/LICENSE", "BSD-3-Clause"),
}
# For each licence that Debian does not ship: a crate's file with its text, and the text's first words.
TEXTS = {
    "MIT": ("tiptilt", "LICENSE", "Permission is hereby"),
    "MIT-0": ("borrow-or-share", "LICENSE", "Permission is hereby"),
    "BSD-2-Clause": ("lz4-sys", "liblz4/lib/LICENSE", "Redistribution and use"),
    "BSD-3-Clause": ("subtle", "LICENSE", "Redistribution and use"),
    "Zlib": ("foldhash", "LICENSE", "This software is provided"),
    "Unicode-DFS-2016": ("regex-syntax", "src/unicode_tables/LICENSE-UNICODE", "Permission is hereby"),
    "Unicode-3.0": ("unicode-ident", "LICENSE-UNICODE", "NOTICE TO USER"),
}
NOTICE = re.compile(r"^[ \t]*(?:Copyright|COPYRIGHT(?= \(| \d)):? (?:\([cC]\) |© )*(.+)$", re.MULTILINE)
NOT_A_NOTICE = re.compile(r"[\[{<](yyyy|year)|^(notice|license|and |in the)", re.IGNORECASE)

Crate = dict[str, Any]


def cargo(arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments.split(), "--locked"], cwd=ROOT, text=True)


def folder_of(crate: Crate) -> Path:
    return Path(crate["manifest_path"]).parent


def licence_of(crate: Crate) -> str:
    chosen = set()
    for part in crate["license"].split(" AND "):
        offered = re.split(" OR |/", part.strip("()"))
        known = [name for name in LICENCES if name in offered]
        if not known:
            raise SystemExit(f"{crate['name']} is under {part}; review that licence, and add it to LICENCES")
        chosen.add(known[0])
    if crate["name"] in BUNDLED:
        chosen.add(BUNDLED[crate["name"]][1])
    return " and ".join(sorted(chosen))


def holders_of(crate: Crate) -> list[str]:
    folder = folder_of(crate)
    files = sorted([*folder.glob("LICEN*"), *folder.glob("LICENSES/*"), *folder.glob("COPY*")])
    if crate["name"] in BUNDLED:
        files.append(folder / BUNDLED[crate["name"]][0])
    notices = [
        " ".join(notice.split())
        for file in files
        if file.is_file() and "GPL" not in file.name
        for notice in NOTICE.findall(file.read_text(encoding="utf-8"))
        if not NOT_A_NOTICE.search(notice)
    ]
    developers = f"The {crate['name']} developers"
    # Some notices give only years.
    notices = [notice if re.search("[A-Za-z]", notice) else f"{notice} {developers}" for notice in notices]
    return list(dict.fromkeys(notices or crate["authors"] or [developers]))


def main() -> None:
    host = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    crates = json.loads(cargo(f"metadata --format-version 1 --filter-platform {host}"))["packages"]
    tree = cargo("tree --package tiptilt --edges normal,no-proc-macro --prefix none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}

    groups = defaultdict(set)
    for crate in sorted(crates, key=lambda crate: crate["name"]):
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            pattern = f"crates/{crate['name']}-{crate['version']}/*"
            groups["\n ".join(holders_of(crate)), licence_of(crate)].add(pattern)
    paragraphs = [HEADER]
    for (holders, licence), patterns in groups.items():
        files = "\n ".join(sorted(patterns))
        paragraphs.append(f"Files: {files}\nCopyright: {holders}\nLicense: {licence}\n")

    folders = {crate["name"]: folder_of(crate) for crate in crates}
    for licence, (name, file, first_words) in TEXTS.items():
        text = (folders[name] / file).read_text(encoding="utf-8")
        lines = text[text.index(first_words) :].strip().splitlines()
        paragraphs.append(f"License: {licence}\n" + "".join(f" {line.strip() or '.'}\n" for line in lines))
    for licence in ["Apache-2.0", "MPL-2.0"]:
        paragraphs.append(f"License: {licence}\n The text is in /usr/share/common-licenses/{licence}.\n")
    (ROOT / "tools/debian/copyright").write_text("\n".join(paragraphs), encoding="utf-8")


if __name__ == "__main__":
    main()
