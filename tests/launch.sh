#!/bin/sh
# launch.sh RANKS COMMAND...
# How every test starts a job: with a time limit. 0 ranks means no launcher.
set -eu
limit=${RPS_TEST_TIMEOUT:-120}
# No test needs a device, and the search for them can take 40% of a short launch.
export HWLOC_COMPONENTS=-pci,-gl,-opencl,-linuxio
if [ "$1" = 0 ]; then
    shift
    exec timeout --foreground --kill-after 5 "$limit" "$@"
fi

export MPIEXEC_TIMEOUT="$limit"
# Tests run side by side, so their ranks must share the cores.
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none
exec "$(dirname "$0")/../scripts/launch.sh" "$@"
