#!/bin/sh
# Usage: deb.sh FOLDER VERSION OUTPUT
# Makes a Debian package in the folder OUTPUT of what is installed under FOLDER/root.
set -eu
umask 022

packaging=$(realpath "$(dirname "$0")")
version=$2
output=$(realpath "$3")
cd "$1"

mkdir root/DEBIAN
strip root/usr/bin/*
gzip -9n root/usr/share/man/man1/tarn.1
install -D -m 644 "$packaging/copyright" root/usr/share/doc/tarn/copyright
install -D -m 644 "$packaging/control" debian/control
printf 'tarn (%s) unstable; urgency=medium\n\n  * Built by make deb.\n\n -- %s  %s\n' "$version" \
    "$(sed -n 's/^Maintainer: //p' debian/control)" "$(date -R)" >debian/changelog

# Only tarn-rank links Open MPI, and all else works without it.
dpkg-shlibdeps -dDepends root/usr/bin/tarn -dRecommends root/usr/bin/tarn-rank
dpkg-gencontrol -Proot
(cd root && find usr -type f -exec md5sum {} +) >root/DEBIAN/md5sums
chmod -R go=rX root
dpkg-deb --root-owner-group --build root "$output"
