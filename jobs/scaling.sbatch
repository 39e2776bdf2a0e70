#!/bin/bash
# Strong and weak scaling of the grid on 1, 2, 4... ranks up to the job's tasks, as one table.
#   jobs/submit jobs/scaling.sbatch [STRONG_SIDE [WEAK_SIDE [ROUNDS]]]
# Strong scaling keeps the table's side. Weak scaling gives each rank WEAK_SIDE squared cells.
#SBATCH --job-name=rps-scaling
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=32
#SBATCH --exclusive
#SBATCH --time=00:30:00

# shellcheck source=jobs/common.sh
source "${RPS_JOBS:-${SLURM_RPS_JOBS:-jobs}}/common.sh" || exit
strong_side=${1:-32768} weak_side=${2:-8192} rounds=${3:-200}
if [[ ! $weak_side =~ ^[1-9][0-9]*$ ]]; then
    echo "error: write WEAK_SIDE in plain digits, such as 8192" >&2
    exit 2
fi
# Not every SLURM sets SLURM_NTASKS without --ntasks. This list is like 32(x3),16.
# shellcheck disable=SC2153 # SLURM has both names
tasks=${SLURM_TASKS_PER_NODE//x/*}
tasks=${tasks//[()]/}
tasks=${SLURM_NTASKS:-$((${tasks//,/+}))}
tasks_a_node=$(((tasks + SLURM_JOB_NUM_NODES - 1) / SLURM_JOB_NUM_NODES))

# measure KIND RANKS WIDTH HEIGHT prints those, the ranks used, and the seconds without set-up.
measure() {
    # Like mpirun, srun is to fill one node before it takes the next.
    local nodes=()
    if [[ ${LAUNCHER[0]} == *srun ]]; then nodes=(-N $((($2 + tasks_a_node - 1) / tasks_a_node))); fi
    "${LAUNCHER[@]}" "${nodes[@]}" -n "$2" "$RPS_HPC" grid --size "$3x$4" --steps "$rounds" \
        --stop never --seed 1 --no-output --quiet --json |
        sed -E "s/.*\"ranks_used\":([0-9]+).*\"compute\":([^,]+),\"exchange\":([^,]+),.*/$* \1 \2 \3/"
}

counts=()
for ((ranks = 1; ranks < tasks; ranks *= 2)); do counts+=("$ranks"); done
counts+=("$tasks")

{
    for ranks in "${counts[@]}"; do measure strong "$ranks" "$strong_side" "$strong_side"; done
    for ranks in "${counts[@]}"; do
        # As near to a square as whole factors allow.
        across=1
        for ((n = 2; n * n <= ranks; n++)); do if ((ranks % n == 0)); then across=$n; fi; done
        measure weak "$ranks" $((weak_side * across)) $((weak_side * ranks / across))
    done
} | LC_ALL=C awk -v rounds="$rounds" '
    { seconds = $6 + $7; rate = $3 * $4 * rounds / seconds; if ($2 == 1) alone = rate
      table = table sprintf("%-7s %6d %6d %15s %9.3f %10.2e %8.2f %9.0f%%\n",
          $1, $2, $5, $3 "x" $4, seconds, rate, rate / alone, 100 * rate / alone / $2) }
    END { printf "%-7s %6s %6s %15s %9s %10s %8s %10s\n%s",
          "scaling", "ranks", "used", "size", "seconds", "cells/s", "speed-up", "efficiency", table }'
