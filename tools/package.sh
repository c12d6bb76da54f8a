#!/usr/bin/env bash
# Builds target/tiptilt_VERSION_ARCHITECTURE.deb. Needs dpkg-deb.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --release --locked
binary=target/release/tiptilt
version=$($binary --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"

install -D "$binary" "$root/usr/bin/tiptilt"
install -Dm644 tools/systemd/tiptilt.service "$root/usr/lib/systemd/system/tiptilt.service"
install -Dm644 -t "$root/usr/share/doc/tiptilt" README.md LICENSE
cp -r docs "$root/usr/share/doc/tiptilt/"
$binary completions bash | install -Dm644 /dev/stdin "$root/usr/share/bash-completion/completions/tiptilt"
$binary completions zsh | install -Dm644 /dev/stdin "$root/usr/share/zsh/vendor-completions/_tiptilt"
$binary completions fish | install -Dm644 /dev/stdin "$root/usr/share/fish/vendor_completions.d/tiptilt.fish"

install -Dm644 /dev/stdin "$root/DEBIAN/control" <<CONTROL
Package: tiptilt
Version: $version
Architecture: $architecture
Maintainer: The tiptilt developers
Section: science
Priority: optional
Depends: libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2)), libgcc-s1
Description: Hardware-in-the-loop controller for a tip-tilt air-bearing table
CONTROL
dpkg-deb --root-owner-group --build "$root" "target/tiptilt_${version}_$architecture.deb"
