#!/bin/bash
# The same game from many seeds: one task of a job array, and one run file, for each.
#   jobs/submit --array=1-100 jobs/seeds.sbatch [FLAGS]
#SBATCH --job-name=rps-seeds
#SBATCH --array=1-10
#SBATCH --ntasks=1
#SBATCH --time=00:30:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# shellcheck source=jobs/common.sh
source "${RPS_JOBS:-jobs}/common.sh" || exit

seed=$SLURM_ARRAY_TASK_ID
MODEL=(grid --size 2048 --steps 1e5)
play_to_the_end "grid-job$SLURM_ARRAY_JOB_ID-seed$seed.h5" "$@" --seed "$seed"
