#!/bin/sh
# Builds the library for Arm, and compares its kernels with the references under qemu-user.
set -eu
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
# Emulation is slow, so there are fewer random cases than in `make test`.
export PROPTEST_CASES=64

run_tests() {
    cargo test --locked --lib --no-default-features --target aarch64-unknown-linux-gnu "$@"
}

run_tests --no-run
# The other tests try whichever kernels are available, so they would pass without NEON.
run_tests -- neon_is_available | grep 'neon_is_available \.\.\. ok' || {
    echo "The test neon_is_available did not pass, so NEON may not be among the kernels tried." >&2
    exit 1
}
# Tiles and the master equation add nothing for NEON, and take minutes under emulation.
run_tests -- simd kernels ensemble::tests attempts --skip tiles_ --skip master_equation
