#!/bin/sh
# launch.sh RANKS COMMAND...
# How every test starts a job: with a time limit. 0 ranks means no launcher.
# With RPS_TEST_SYNCHRONOUS_SENDS=1, no standard send completes before it is received.
set -eu
limit=${RPS_TEST_TIMEOUT:-120}
# No test needs a device, and the search for them can take 40% of a short launch.
export HWLOC_COMPONENTS=-pci,-gl,-opencl,-linuxio
if [ "$1" = 0 ]; then
    shift
    exec timeout --foreground --kill-after 5 "$limit" "$@"
fi

tests=$(cd "$(dirname "$0")" && pwd)
if [ "${RPS_TEST_SYNCHRONOUS_SENDS:-0}" != 0 ]; then
    code=$tests/synchronous_sends.c
    shim=$tests/../target/synchronous_sends-$(cksum <"$code" | cut -d ' ' -f 1).so
    if [ ! -e "$shim" ]; then
        mkdir -p "$tests/../target"
        # Not linked to MPI, since shells load it too. Other tests may be building it meanwhile.
        mpicc -c -fPIC "$code" -o "$shim.$$.o"
        cc -shared "$shim.$$.o" -o "$shim.$$"
        rm "$shim.$$.o"
        mv "$shim.$$" "$shim"
    fi
    export LD_PRELOAD="$shim${LD_PRELOAD:+:$LD_PRELOAD}"
fi

export MPIEXEC_TIMEOUT="$limit"
# Open MPI waits this many seconds before it ends a job that has failed. Most refusals would take
# seven times as long with its default of 1, which only the tests of signals need.
export OMPI_MCA_odls_base_sigkill_timeout="${RPS_TEST_GRACE:-0}"
# Tests run side by side, so their ranks must share the cores.
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none
exec "$tests/../scripts/launch.sh" "$@"
