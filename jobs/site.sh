# shellcheck shell=bash disable=SC2034
# All that differs from one cluster to the next. Every job script reads this file.

# Account and partition. sbatch needs them before a job starts, so submit with jobs/submit.
# export SBATCH_ACCOUNT=my-project
# export SBATCH_PARTITION=compute

# The modules that rps-hpc was built with.
# module load openmpi hdf5

# What starts the ranks: "srun --mpi=pmix" for Open MPI, "srun --mpi=pmi2" for MPICH, or "mpirun".
read -ra LAUNCHER <<<"${RPS_LAUNCHER:-srun --mpi=pmix}"

# The program, in a place that all nodes can see: the checkout's own build, or else the installed one.
RPS_HPC=${RPS_HPC:-$(dirname "${BASH_SOURCE[0]}")/../target/release/rps-hpc}
[[ -e $RPS_HPC || $RPS_HPC != */../target/release/rps-hpc ]] || RPS_HPC=$(command -v rps-hpc || echo rps-hpc)
