#!/bin/sh
# install-packages.sh build|test|slurm|mpich|parallel|neon|testu01
# Installs the system packages that are missing on Debian or Ubuntu. Elsewhere it prints the command.
# It looks for the tools themselves, so a cluster's modules or a conda environment count.
set -eu

has() {
    for program; do command -v "$program" >/dev/null 2>&1 || return 1; done
}

has_hdf5() {
    [ -n "${HDF5_DIR:-}" ] || pkg-config --exists hdf5 2>/dev/null ||
        { has brew && brew list hdf5 >/dev/null 2>&1; } ||
        { [ -e /usr/include/hdf5.h ] && ! has apt-get; }
}

has_libclang() {
    if [ -n "${LIBCLANG_PATH:-}" ] || [ "$(uname)" = Darwin ]; then return 0; fi
    for file in /usr/lib/llvm-*/lib/libclang.so /usr/lib*/libclang.so; do
        if [ -e "$file" ]; then return 0; fi
    done
    return 1
}

missing=
need() { missing="$missing $*"; }

has "${CC:-cc}" || need build-essential
has pkg-config || need pkg-config
has "${MPICC:-mpicc}" && "${MPICC:-mpicc}" -E -x c -include mpi.h /dev/null >/dev/null 2>&1 ||
    [ -n "${CRAY_MPICH_DIR:-}" ] || need libopenmpi-dev openmpi-bin
has_hdf5 || need libhdf5-dev
has_libclang || need libclang-dev
if [ "${1:-build}" = test ]; then
    python3 -c 'import ensurepip, venv' 2>/dev/null || need python3-venv
    has shellcheck || need shellcheck
    has h5repack || need hdf5-tools
    if has rustup && ! { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1; then
        echo "Installing the Rust components rustfmt and clippy" >&2
        rustup component add rustfmt clippy
    fi
fi
if [ "${1:-build}" = slurm ]; then
    PATH=$PATH:/usr/sbin:/sbin
    has slurmctld slurmd sbatch munged || need slurmctld slurmd slurm-client munge
    has ip || need iproute2
fi
if [ "${1:-build}" = mpich ]; then
    has mpicc.mpich mpiexec.mpich || need mpich libmpich-dev
    pkg-config --exists hdf5-serial || need libhdf5-dev
fi
if [ "${1:-build}" = parallel ]; then
    pkg-config --exists hdf5-openmpi || need libhdf5-openmpi-dev
    pkg-config --exists hdf5-serial || need libhdf5-dev
fi
if [ "${1:-build}" = neon ]; then
    # The library alone needs neither MPI nor HDF5.
    missing=
    has "${CC:-cc}" || need build-essential
    has qemu-aarch64 || need qemu-user
    aarch64-linux-gnu-gcc -E -x c -include stdio.h /dev/null >/dev/null 2>&1 ||
        need gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    if [ ! -d "$(rustc --print target-libdir --target aarch64-unknown-linux-gnu)" ]; then
        echo "Installing Rust's standard library for Arm, through rustup" >&2
        rustup target add aarch64-unknown-linux-gnu
    fi
fi
if [ "${1:-build}" = testu01 ]; then
    missing=
    if ! "${CC:-cc}" -E -x c -include testu01/bbattery.h /dev/null >/dev/null 2>&1; then
        echo "TestU01 is in Debian's non-free and Ubuntu's multiverse, which apt must have among its sources." >&2
        need build-essential libtestu01-0-dev
    fi
fi
[ -n "$missing" ] || exit 0

if ! has apt-get; then
    case "${1:-build}" in slurm | mpich | parallel | neon | testu01)
        echo "Missing, by their Debian names:$missing. Install them, then try again." >&2
        exit 1
    esac
    if has dnf; then
        command="sudo dnf install gcc pkgconf openmpi-devel hdf5 hdf5-devel clang-devel python3 ShellCheck
  module load mpi/openmpi-$(uname -m)"
    elif has pacman; then
        command="sudo pacman -S --needed base-devel openmpi hdf5 clang python shellcheck"
    elif has zypper; then
        command="sudo zypper install gcc pkg-config openmpi4-devel hdf5 hdf5-devel clang-devel python3 ShellCheck"
    elif has brew; then
        command="brew install pkgconf open-mpi hdf5 python shellcheck coreutils"
    else
        command="(your system's command for a C compiler, pkg-config, MPI, HDF5 and libclang)"
    fi
    printf 'Missing, by their Debian names:%s\nInstall them, then try again:\n  %s\n' "$missing" "$command" >&2
    exit 1
fi

as_root=
if [ "$(id -u)" != 0 ]; then
    as_root=sudo
    if ! has sudo; then
        printf 'Packages are missing, and there is no sudo. As root, run:\n  apt-get install%s\n' "$missing" >&2
        exit 1
    fi
fi
echo "Installing missing system packages${as_root:+ through sudo}:$missing" >&2
# One unreachable repository fails the update, but need not stop the install.
$as_root apt-get update -qq || true
# shellcheck disable=SC2086 # $missing is a list of words
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
