#!/usr/bin/env bash
# Usage: clean-root.sh TARBALL [MIRROR], as root, in mount and process namespaces of its own.
# Finds packages that are missing from scripts/packages.txt or packaging/control: the README's first
# commands run in one minimal Debian 12 root, and the package that is built there in another.
set -euo pipefail
tarball=$(realpath "$1")

scratch=$(mktemp -d)
trap 'umount --quiet --lazy "$scratch"/{user,developer} || true; rm -rf --one-file-system "$scratch"' EXIT
cd "$scratch"
debootstrap --variant=minbase bookworm user "${@:2}" >/dev/null
cp -a user developer
for root in user developer; do
    mount --bind "$root" "$root" # Making a namespace in there needs / to be a mount point.
    mount -t proc proc "$root/proc"
    mount --rbind /sys "$root/sys"
    mount --rbind /dev "$root/dev"
    cp /etc/hosts "$root/etc"
done

within() {
    env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive \
        chroot "$1" bash -euxc "$2"
}

mkdir developer/tarn
tar -xf "$tarball" -C developer/tarn --strip-components=1
first_block=$(awk '/^```/ { if (n++) exit; next } n' developer/tarn/README.md)
within developer "apt-get update -qq; apt-get install -qq make; cd /tarn; $first_block
    make deb"

cp developer/tarn/build/tarn_*.deb user
within user "apt-get update -qq; apt-get install -qq --no-install-recommends ./tarn_*.deb
    cp -R /usr/share/tarn try-tarn; cd try-tarn
    tarn generate -o build/retail
    tarn study scenarios/demo.json -o build/demo
    grep -q measured build/demo/runs.csv
    dpkg --purge tarn
    test ! -e /usr/share/tarn"
echo "Both clean roots run the demo study."
