#!/bin/sh
# launch.sh RANKS COMMAND...
# mpirun on this machine alone: also as root, also with more ranks than cores, and on loopback only.
set -eu
ranks=$1
shift

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
# The program says why it failed, so mpirun's banners about it only hide that line.
export OMPI_MCA_orte_execute_quiet=1
# Open MPI jobs that start together otherwise race to make and remove one shared folder.
export OMPI_MCA_orte_top_session_dir="${TMPDIR:-/tmp}/rps-hpc-mpi.$$"
exec mpirun -n "$ranks" "$@"
