#!/usr/bin/env bash
# Usage: without-sources.sh TARBALL GCC CLANG
# Builds the tarball into a package with clang, and installs a clone of it with gcc. Once the sources
# are gone, each must run the demo study. Oracle: a simulation does not depend on the compiler.
set -euo pipefail
tarball=$(realpath "$1") gcc=$2 clang=$3

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_CACHE_HOME=$scratch/cache MAKEFLAGS=
mkdir "$scratch/source"
tar -xf "$tarball" -C "$scratch/source" --strip-components=1
if git rev-parse 2>/dev/null; then # The tarball must lack no tracked file.
    git ls-files -z | (cd "$scratch/source" && xargs -0 ls >/dev/null)
fi
cd "$scratch"

git -C source init --quiet
git -C source add .
git -C source -c user.name=test -c user.email=test@localhost commit --quiet -m test
git clone --quiet "file://$scratch/source" clone
make -C clone -j"$(nproc)" install CC="$gcc" PREFIX="$scratch/from clone" >/dev/null
make -C source deb CC="$clang" >/dev/null
dpkg-deb --extract source/build/tarn_*.deb package
rm -rf source clone

for prefix in "$scratch/from clone" "$scratch/package/usr"; do
    cd "$prefix/share/tarn"
    "$prefix/bin/tarn" generate -o build/retail
    "$prefix/bin/tarn" study scenarios/demo.json -o build/demo
    grep -q '<svg' build/demo/report.html
    grep -q measured build/demo/runs.csv
    "$prefix/bin/tarn" simulate scenarios/demo.json --format json >simulated.json
    "$prefix/bin/tarn" sql --lake build/retail --backend mpi --workers 2 \
        scenarios/retail/regional_sales.sql >answer.txt
done
cmp simulated.json "$scratch/from clone/share/tarn/simulated.json"
cmp answer.txt "$scratch/from clone/share/tarn/answer.txt"
echo "Both installations run the demo study."
