"""Build the Debian package from a ready binary, and inspect it without installing it.

Needs `dpkg-deb` and `pytest`, and the binary at TIPTILT_BIN (default: target/debug/tiptilt).
"""

import gzip
import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / os.environ.get("TIPTILT_BIN", "target/debug/tiptilt")

pytestmark = pytest.mark.skipif(shutil.which("dpkg-deb") is None, reason="needs dpkg-deb")


def fields_of(path: Path, separator: str) -> dict[str, str]:
    return dict(re.findall(rf"^([\w-]+){separator}(.*)$", path.read_text(encoding="utf-8"), re.MULTILINE))


@pytest.fixture(scope="module")
def package(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The unpacked package, with its control files under DEBIAN."""
    folder = tmp_path_factory.mktemp("package")
    environment = os.environ | {"TIPTILT_BIN": str(BINARY), "DPKG_DEB_COMPRESSOR_TYPE": "none"}
    subprocess.run([ROOT / "tools/package.sh", "."], cwd=folder, env=environment, umask=0o077, check=True)
    [archive] = folder.glob("tiptilt_*.deb")
    subprocess.run(["dpkg-deb", "--raw-extract", archive, folder / "root"], check=True)
    archive.unlink()
    return folder / "root"


def test_every_file_has_its_checksum_and_is_readable_by_all(package: Path) -> None:
    subprocess.run(["md5sum", "--check", "--quiet", "DEBIAN/md5sums"], cwd=package, check=True)
    listed = {package / line[34:] for line in (package / "DEBIAN/md5sums").read_text().splitlines()}
    paths = list((package / "usr").rglob("*"))
    assert listed == {path for path in paths if path.is_file()}
    assert {path.stat().st_mode & 0o7777 for path in paths} == {0o644, 0o755}


def test_the_binary_and_all_packages_have_one_version(package: Path) -> None:
    version = fields_of(package / "DEBIAN/control", ": ")["Version"]
    printed = subprocess.check_output([package / "usr/bin/tiptilt", "--version"], text=True)
    assert printed.split()[1] == version
    for name in ["python", "tracker"]:
        project = tomllib.loads((ROOT / "tools" / name / "pyproject.toml").read_text())["project"]
        assert project["version"] == version, name


def test_the_man_page_has_the_binary_s_help(package: Path) -> None:
    page = gzip.decompress((package / "usr/share/man/man1/tiptilt.1.gz").read_bytes()).decode()
    assert "Usage: tiptilt" in page and r"\-\-version" in page


def test_the_installation_creates_the_user_that_the_unit_names(package: Path, tmp_path: Path) -> None:
    # Stand-ins are the only programs on the path, so the script changes nothing on this machine.
    for name, body in {
        "getent": "exit 2",
        "adduser": 'echo "$*"',
        "deb-systemd-helper": "",
        "id": "",
        "install": "",
        "systemctl": "",
    }.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    command = ["/bin/sh", str(package / "DEBIAN/postinst"), "configure"]
    created, joined = subprocess.check_output(command, env={"PATH": str(tmp_path)}, text=True).splitlines()

    unit = fields_of(package / "usr/lib/systemd/system/tiptilt.service", "=")
    assert "--system" in created and created.endswith(f" {unit['User']}")
    assert joined.endswith(f" {unit['User']} {unit['SupplementaryGroups']}")
    assert "adduser" in fields_of(package / "DEBIAN/control", ": ")["Depends"]
    assert all(os.access(package / "DEBIAN" / name, os.X_OK) for name in ["postinst", "prerm", "postrm"])


def test_the_unit_has_its_own_temporary_folder_but_shares_the_registry(package: Path) -> None:
    unit = fields_of(package / "usr/lib/systemd/system/tiptilt.service", "=")
    assert unit["Environment"] == f"TMPDIR=/run/{unit['RuntimeDirectory']}"
    assert unit["ReadWritePaths"] == "/var/tmp" and "PrivateTmp" not in unit
    assert int(unit["LimitNOFILE"]) > 1024
    assert (package / unit["Documentation"].removeprefix("file:/")).is_file()


@pytest.mark.skipif(shutil.which("cargo") is None, reason="needs cargo")
def test_the_copyright_file_covers_every_linked_crate(package: Path) -> None:
    command = "cargo tree --frozen --package tiptilt --edges normal,no-proc-macro --prefix none"
    tree = subprocess.check_output(command.split(), cwd=ROOT, text=True)
    # The workspace's own crates have a path after their version, and do not match.
    crates = re.findall(r"^(\S+) v(\S+)$", tree, re.MULTILINE)
    text = (package / "usr/share/doc/tiptilt/copyright").read_text(encoding="utf-8")
    missing = {name for name, version in crates if f"crates/{name}-{version}/*" not in text}
    assert crates and not missing, "run tools/debian/write_copyright.py"
