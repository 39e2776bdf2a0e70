# shellcheck shell=bash
# What the job scripts share. A site's own settings belong in site.sh.

# shellcheck source=jobs/site.sh
source "$(dirname "${BASH_SOURCE[0]}")/site.sh"
set -euo pipefail

# If one rank dies, srun would let the others wait for it until the time limit.
export SLURM_WAIT=60

# play_to_the_end FILE [FLAGS]
# Starts the run in the array MODEL, or resumes it if FILE exists. If it stops early, the job goes
# back in the queue. The script needs --requeue, and --signal=B:USR1@SECONDS for a warning.
play_to_the_end() {
    local file=$1 always=() at_the_start=()
    shift
    # A resumed run has its settings in its file, and takes only some flags.
    while (($#)); do
        case $1 in
        --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
        -o | --output) file=$2 && shift ;;
        --steps | --rounds | --generations | --stop | --kernel | --checkpoint-every | --time-limit)
            always+=("$1" "$2") && shift ;;
        --json | --quiet | -q) always+=("$1") ;;
        *) at_the_start+=("$1") ;;
        esac
        shift
    done

    # Of a repeated flag, the last counts.
    local words=("${MODEL[@]}" "${at_the_start[@]}" --output "$file")
    if [[ -e $file ]]; then words=(resume "$file"); fi
    local status=0
    launch_and_wait "${words[@]}" "${always[@]}" || status=$?
    # 75 means stopped with a checkpoint. After passing on a signal, MPICH's launcher may say 0.
    if ((status == 75)) || [[ $status = 0 && $WARNINGS != 0 && -e $file.checkpoint ]]; then requeue; fi
    return "$status"
}

# sweep_to_the_end FILE [FLAGS]
# The same for a sweep. A job in which no run ends is not requeued, since the next would do no better.
sweep_to_the_end() {
    local file=$1 words=() status=0 before
    shift
    while (($#)); do
        case $1 in
        -o | --output) file=$2 && shift ;;
        --output=*) file=${1#*=} ;;
        *) words+=("$1") ;;
        esac
        shift
    done
    before=$(checksum_of_rows "$file")
    launch_and_wait sweep --output "$file" "${words[@]}" || status=$?
    if ((status == 75 || (status == 0 && WARNINGS > 0))) && [[ $(checksum_of_rows "$file") != "$before" ]]; then
        requeue
    fi
    return "$status"
}

checksum_of_rows() {
    { [[ ! -e $1 ]] || tail -n +2 -- "$1"; } | cksum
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
