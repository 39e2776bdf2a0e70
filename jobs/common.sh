# shellcheck shell=bash
# What the job scripts share. A site's own settings belong in site.sh.

# After sbatch --export=NONE, srun would withhold from the ranks even what site.sh sets.
export SLURM_EXPORT_ENV=ALL

# shellcheck source=jobs/site.sh
source "$(dirname "${BASH_SOURCE[0]}")/site.sh"
set -euo pipefail

# If one rank dies, srun would let the others wait for it until the time limit.
export SLURM_WAIT=60

# A job that is requeued on fewer nodes still has the number of tasks that it was submitted with.
if [[ ${SLURM_NTASKS_PER_NODE:-} ]] && ((${SLURM_NTASKS:-0} > SLURM_JOB_NUM_NODES * SLURM_NTASKS_PER_NODE)); then
    export SLURM_NTASKS=$((SLURM_JOB_NUM_NODES * SLURM_NTASKS_PER_NODE))
    export SLURM_NPROCS=$SLURM_NTASKS
fi

# play_to_the_end FILE [FLAGS]
# Plays the run in the array MODEL into FILE, or resumes it there. FLAGS displace either. If it stops
# early, the job goes back in the queue. The script needs --requeue, and --signal=B:USR1@SECONDS.
play_to_the_end() {
    local words=("${MODEL[@]}" --output="$1" -- "${@:2}") file status=0 before
    file=$(output_of "${words[@]}") || return
    before=$(checkpoint_step "$file")
    launch_and_wait batch "${words[@]}" || status=$?
    if was_stopped "$status" && [[ $file && ($status = 75 || -e $file.checkpoint) ]]; then
        if [[ $before && $(checkpoint_step "$file") = "$before" ]]; then
            echo "error: this job has played no step, so it is not requeued; give it more --time" >&2
        else
            requeue
        fi
    fi
    return "$status"
}

# sweep_to_the_end FILE [FLAGS]
# The same for the sweep in the array STUDY. A job that saves neither a row nor a step of a run in
# flight is not requeued, since the next would do no better.
sweep_to_the_end() {
    local words=(sweep ${STUDY[@]+"${STUDY[@]}"} --output="$1" -- "${@:2}") file status=0 before
    file=$(output_of "${words[@]}") || return
    before=$(checksum_of_progress "$file")
    launch_and_wait batch "${words[@]}" || status=$?
    if was_stopped "$status"; then
        if [[ $(checksum_of_progress "$file") = "$before" ]]; then
            echo "error: this job has saved no step, so it is not requeued; give it more --time" >&2
        else
            requeue
        fi
    fi
    return "$status"
}

# output_of COMMAND [DEFAULTS] -- [FLAGS] prints the name of the file, if there is one.
output_of() {
    "$RPS_HPC" batch --print-output "$@"
}

# has_flag --NAME [FLAGS], for one that takes a value and has no short form.
has_flag() {
    local word
    for word in "${@:2}"; do
        if [[ ${word%%=*} = "$1" ]]; then return 0; fi
    done
    return 1
}

# 75 means stopped early. After passing on a signal, MPICH's launcher may say 0.
was_stopped() {
    (($1 == 75 || ($1 == 0 && WARNINGS > 0)))
}

checkpoint_step() {
    if [[ -e $1.checkpoint ]]; then
        "$RPS_HPC" info --json -- "$1" 2>/dev/null | grep -o '"checkpoint_step":[0-9]\+' || true
    fi
}

# Of a sweep's rows, and of the first bytes of its checkpoints, which hold their steps.
checksum_of_progress() {
    {
        tail -n +2 -- "$1" || true
        head -c 32 -- "$(readlink -f -- "$1")".checkpoint/*[0-9] || true
    } 2>/dev/null | cksum
}

# Runs the program, and counts in WARNINGS how often SLURM has warned of the time limit.
launch_and_wait() {
    "${LAUNCHER[@]}" "$RPS_HPC" "$@" &
    local launcher=$! status seen=-1
    WARNINGS=0
    # The warning reaches this shell alone, and ends a wait early. Launchers pass it on to the ranks.
    trap 'WARNINGS=$((WARNINGS + 1)); kill -USR1 "${launcher:-}" 2>/dev/null || true' USR1
    while ((seen != WARNINGS)); do
        seen=$WARNINGS status=0
        wait "$launcher" || status=$?
    done
    return "$status"
}

requeue() {
    # The plain number of an array's last task stands for the whole array.
    local task=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
    scontrol requeue "${task:-$SLURM_JOB_ID}"
}
