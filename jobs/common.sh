# shellcheck shell=bash
# What the job scripts share. A site's own settings belong in site.sh.

# shellcheck source=jobs/site.sh
source "$(dirname "${BASH_SOURCE[0]}")/site.sh"
set -euo pipefail

# If one rank dies, srun would let the others wait for it until the time limit.
export SLURM_WAIT=60

# play_to_the_end FILE MODEL [FLAGS]
# Starts the run, or resumes it if FILE exists. If it stops early, the job goes back in the queue.
# The script needs --requeue, and --signal=B:USR1@SECONDS for a warning of its time limit.
play_to_the_end() {
    local file=$1 launcher status
    shift
    if [[ -e $file ]]; then
        "${LAUNCHER[@]}" "$RPS_HPC" resume "$file" &
    else
        "${LAUNCHER[@]}" "$RPS_HPC" "$@" --output "$file" &
    fi
    launcher=$!

    # The warning reaches this shell alone. srun and mpirun both pass it on to the ranks.
    trap 'warned=yes; kill -USR1 "$launcher" 2>/dev/null || true' USR1
    local warned=yes
    while [[ $warned ]]; do
        # A signal ends the wait early.
        warned='' status=0
        wait "$launcher" || status=$?
    done

    # 75: stopped with a checkpoint. After scancel this line is never reached.
    if ((status == 75)); then
        scontrol requeue "$SLURM_JOB_ID"
    fi
    return "$status"
}
