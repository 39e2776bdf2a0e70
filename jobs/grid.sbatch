#!/bin/bash
# A large war game over several nodes, which requeues itself until it is done.
#   jobs/submit jobs/grid.sbatch [FLAGS]
#   RUN=old.h5 jobs/submit jobs/grid.sbatch     carries an earlier run on
#SBATCH --job-name=rps-grid
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=32
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@180
#SBATCH --requeue
#SBATCH --open-mode=append

# shellcheck source=jobs/common.sh
source "${RPS_JOBS:-jobs}/common.sh" || exit

# A requeued job keeps its number, and so finds its file. Of a repeated flag, the last counts.
play_to_the_end "${RUN:-grid-job$SLURM_JOB_ID.h5}" \
    grid --size 65536 --steps 1e6 --count-every 10 "$@"
