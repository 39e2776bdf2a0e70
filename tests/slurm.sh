#!/bin/bash
# slurm.sh COMMAND...
# Runs COMMAND beside a one-node SLURM of its own, on loopback, and stops that afterwards.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

# A network of its own keeps srun's ports private too. Only root can have one that SLURM works in.
if [[ -z ${RPS_OWN_NETWORK:-} ]] && unshare --net true 2>/dev/null; then
    RPS_OWN_NETWORK=1 exec unshare --net "$0" "$@"
fi
if [[ ${RPS_OWN_NETWORK:-} ]]; then
    ip link set lo up
    # Names resolve to IPv4 only if there is an address other than 127.0.0.1.
    ip address add 127.0.0.2/8 dev lo
fi

folder=$(mktemp -d)
daemons=()
stop() {
    # Jobs that a failed test left would outlive the daemons.
    if timeout 10 scancel --signal=KILL --full --me 2>/dev/null; then
        for _ in {1..50}; do
            [[ $(timeout 10 squeue --noheader --states=R,CG) ]] || break
            sleep 0.2
        done
    fi
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$folder"
}
unset "${!SLURM_@}" "${!SBATCH_@}" "${!SCANCEL_@}"
export SLURM_CONF=$folder/slurm.conf RPS_TEST_CLUSTER=1
trap stop EXIT

read -r controller_port node_port < <(python3 -c '
import socket
print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "ab"]))')
host=$(hostname -s)
chmod 755 "$folder"
mkdir "$folder"/{state,spool}
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
# A requeued job waits until its credential has expired.
AuthInfo=socket=$folder/munge.socket,cred_expire=10
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
NodeName=$host NodeAddr=127.0.0.1 CPUs=64 RealMemory=16000
PartitionName=usual Nodes=ALL Default=YES State=UP
PartitionName=other Nodes=ALL State=UP
CONF

start() {
    "$@" >>"$folder/log" 2>&1 &
    daemons+=($!)
}
wait_for() {
    for _ in {1..150}; do
        if eval "$1"; then return; fi
        sleep 0.2
    done
    cat "$folder/log" >&2
    echo "SLURM did not come up: $1" >&2
    exit 1
}
(umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
start munged --foreground --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
    --pid-file="$folder/munged.pid" --seed-file="$folder/munged.seed"
wait_for "[[ -S '$folder/munge.socket' ]]"
start slurmctld -D -c
start slurmd -D
wait_for "timeout 5 sinfo --noheader --format=%T 2>/dev/null | grep -qx idle"

"$@"
