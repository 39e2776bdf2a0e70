#!/bin/sh
# install-python.sh BUILD_FOLDER
# Installs the last commit's Python package in four ways, each into a new environment outside the
# checkout, and plays all four models with it. It also follows the tutorial, on the files that install.sh has left.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd) scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# What is checked here is the packaging, so the time for optimising is saved.
export CARGO_TARGET_DIR="$1" CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off

cat >play.py <<'END'
import sys
import rps_hpc as rps

worlds = [model(size=64, seed=1) for model in [rps.Grid, rps.Bots, rps.Ecology]]
for world in [*worlds, rps.Rules(rule="A 0 -> A A @ 0.1", size=64, seed=1)]:
    world.advance(5)
    print(world.digest)
assert rps.__file__.startswith(sys.prefix)
with open("/proc/self/maps") as maps:
    assert not [line for line in maps if "libmpi" in line or "hdf5" in line]
worlds[0].save("saved.h5", force=True)
print(rps.open("saved.h5").counts.values, len(rps.sweep("grid", runs=3, size=9)))
END

try() {
    python3 -m venv "$1"
    "$1/bin/pip" install -q --no-cache-dir "$2"
    "$1/bin/python" play.py | tee "$1/result"
    (cd "$CARGO_TARGET_DIR/tutorial" && "$root/tests/tutorial.sh" python "$scratch/$1/bin/python") >>"$1/result"
    cmp from-wheel/result "$1/result"
}

git clone -q "$root" clone
make -C clone wheel
wheel=$(echo "$1"/wheels/rps_hpc-*-abi3-manylinux_2_28_*.whl)
"$1/wheel-venv/bin/auditwheel" show "$wheel" | tr '\n' ' ' | grep -Eq 'platform +tag: +"manylinux_2_([0-9]|1[0-9]|2[0-8])_'
[ "$(python3 -m zipfile -l "$wheel" | grep -Ec 'LICENSE-(MIT|APACHE|CRATES)')" = 3 ]
try from-wheel "$wheel"
try from-folder ./clone/python
from-wheel/bin/pip install -q build
from-wheel/bin/python -m build --sdist --outdir . clone/python
rm -rf clone
try from-sdist ./rps_hpc-*.tar.gz
try from-git "git+file://$root@$(git -C "$root" rev-parse HEAD)#subdirectory=python"
echo "All four installs work, and give the same bits."
