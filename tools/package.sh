#!/usr/bin/env bash
# Builds tiptilt_VERSION_ARCHITECTURE.deb. Needs dpkg-deb.
#
# Usage: tools/package.sh [FOLDER]
#
# The package goes into FOLDER, by default target. TIPTILT_BIN names a ready binary; without it, cargo builds one.
# DEBFULLNAME and DEBEMAIL name the maintainer.
set -euo pipefail
umask 022
out=$(realpath -m "${1:-$(dirname "$0")/../target}")
binary=${TIPTILT_BIN:+$(realpath -e "$TIPTILT_BIN")}
cd "$(dirname "$0")/.."

if [[ -z $binary ]]; then
    cargo build --release --locked
    binary=${CARGO_TARGET_DIR:-target}/release/tiptilt
fi
version=$("$binary" --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
maintainer="${DEBFULLNAME:-The tiptilt developers} <${DEBEMAIL:-nobody@tiptilt.invalid}>"
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"

# Writes standard input to a path in the package.
put() { install -Dm644 /dev/stdin "$root/$1"; }

install -D "$binary" "$root/usr/bin/tiptilt"
put usr/lib/systemd/system/tiptilt.service <tools/systemd/tiptilt.service
put usr/lib/tmpfiles.d/tiptilt.conf <tools/systemd/tmpfiles.conf
put usr/share/lintian/overrides/tiptilt <tools/debian/lintian-overrides
"$binary" completions bash | put usr/share/bash-completion/completions/tiptilt
"$binary" completions zsh | put usr/share/zsh/vendor-completions/_tiptilt
"$binary" completions fish | put usr/share/fish/vendor_completions.d/tiptilt.fish
gzip -9n <<MANUAL | put usr/share/man/man1/tiptilt.1.gz
.TH TIPTILT 1 "" "tiptilt $version"
.SH NAME
tiptilt \- hardware-in-the-loop controller for a tip-tilt air-bearing table
.SH DESCRIPTION
.nf
$(env -i COLUMNS=72 "$binary" --help </dev/null | sed 's/\\/\\e/g; s/-/\\-/g; s/^/\\\&/')
.fi
.SH SEE ALSO
.B tiptilt help
.I COMMAND
describes a command.
The manual is in /usr/share/doc/tiptilt/docs.
MANUAL

install -Dm644 -t "$root/usr/share/doc/tiptilt" README.md tools/debian/copyright
cp -r --no-preserve=mode docs "$root/usr/share/doc/tiptilt/"
# The manual's links expect the examples at this relative path.
install -Dm644 -t "$root/usr/share/doc/tiptilt/tools/examples" tools/examples/*.{c,py,toml}
gzip -9n <<CHANGELOG | put usr/share/doc/tiptilt/changelog.gz
tiptilt ($version) unstable; urgency=medium

  * Release $version. The manual is in /usr/share/doc/tiptilt/docs.

 -- $maintainer  $(date -uR -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
CHANGELOG

install -D -t "$root/DEBIAN" tools/debian/{postinst,prerm,postrm}
(cd "$root" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum) | put DEBIAN/md5sums
put DEBIAN/control <<CONTROL
Package: tiptilt
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
Section: science
Priority: optional
Depends: adduser, libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2)), libgcc-s1
Description: hardware-in-the-loop controller for a tip-tilt air-bearing table
 tiptilt runs scenarios on a tilting air-bearing table, on its digital twin, or
 on an emulator of its devices, and records and checks each run.
 .
 The package includes a systemd service for the daemon and its web console. The
 service is not enabled or started by the installation.
CONTROL
mkdir -p "$out"
dpkg-deb --root-owner-group --build "$root" "$out/tiptilt_${version}_$architecture.deb"
