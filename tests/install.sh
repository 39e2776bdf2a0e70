#!/bin/sh
# install.sh BUILD_FOLDER
# Installs the last commit from its git URL and from its package, and follows the tutorial with each,
# outside the checkout. One gets the system's default HDF5 with nothing set, and the other the other
# kind. The tutorial's files are left in BUILD_FOLDER/tutorial.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd) build=$1 scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Only what finds Rust itself. What is checked here is the packaging and the linking, so the time for
# optimising is saved.
bare() {
    env -i CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off \
        HOME="$HOME" PATH="$PATH" ${CARGO_HOME:+CARGO_HOME="$CARGO_HOME"} \
        ${RUSTUP_HOME:+RUSTUP_HOME="$RUSTUP_HOME"} "$@"
}

try() {
    program=$scratch/$1/bin/rps-hpc
    mkdir "$1/run"
    bare "$program" --version
    ldd "$program" | grep -o 'libhdf5[a-z_]*' | head -n 1 | tee "$1/hdf5"
    (cd "$1/run" && bare RPS_TEST_TIMEOUT=900 "$root/tests/tutorial.sh" commands "$program") >"$1/printed"
    grep '^  counts  ' "$1/printed" | tee "$1/result"
}

bare cargo install --locked --git "file://$root" --rev "$(git -C "$root" rev-parse HEAD)" \
    --root from-git --target-dir "$build"
try from-git

git clone -q "$root" clone
(cd clone && bare cargo package --locked --no-verify)
tar -xzf clone/target/package/rps-hpc-*.crate
rm -rf clone
if grep -q serial from-git/hdf5; then other=openmpi; else other=serial; fi
bare HDF5_DIR="$(echo /usr/lib/*/hdf5/$other)" cargo install --locked --path rps-hpc-* \
    --root from-package --target-dir "$build"
try from-package

[ "$(wc -l <from-git/result)" = 4 ]
cmp from-git/run/sirs.csv from-package/run/sirs.csv
cmp from-git/result from-package/result
grep -q $other from-package/hdf5
rm -rf "$build/tutorial"
mv from-git/run "$build/tutorial"
echo "Both installs work, and give the same bits."
