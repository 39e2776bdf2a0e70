#!/bin/bash
# slurm.sh COMMAND...
# Runs COMMAND beside a one-node SLURM of its own, on loopback, and stops that afterwards.
# With RPS_TEST_HOSTS=N, it has N hosts instead, on a private network inside a namespace.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

hosts=${RPS_TEST_HOSTS:-0}
if ((hosts)) && [[ -z ${RPS_OWN_NETWORK:-} ]]; then
    if ! unshare --net --mount --uts ip link add name switch type bridge; then
        echo "This machine does not let this user make network namespaces and a bridge, so there can be no cluster. Try as root." >&2
        exit 1
    fi
    RPS_OWN_NETWORK=1 exec unshare --net --mount --uts "$0" "$@"
fi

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
each_host() {
    for ((number = 1; number <= hosts; number++)); do "$(dirname "$0")/host.sh" "$1" "$number"; done
}
stop() {
    # Jobs that a failed test left would outlive the daemons.
    if timeout 10 scancel --signal=KILL --full --me 2>/dev/null; then
        for _ in {1..50}; do
            [[ $(timeout 10 squeue --noheader --states=R,CG) ]] || break
            sleep 0.2
        done
    fi
    each_host kill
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
chmod 755 "$folder"
mkdir -p "$folder"/{state,local/spool}
if ((hosts)); then
    hostname head
    ip link add name switch up type bridge
    ip address add 10.77.0.1/24 dev switch
    {
        echo "127.0.0.1 localhost"
        echo "10.77.0.1 head"
        for ((number = 1; number <= hosts; number++)); do echo "10.77.0.1$number host$number"; done
    } >"$folder/hosts"
    mount --bind "$folder/hosts" /etc/hosts
    controller=head nodes="NodeName=host[1-$hosts] CPUs=8 RealMemory=4000
SlurmdTimeout=12
KillWait=2
MessageTimeout=4"
else
    controller="$(hostname -s)(127.0.0.1)" nodes="NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=64 RealMemory=16000
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny"
fi
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$controller
SlurmctldPort=$controller_port
SlurmdPort=$node_port
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
# A requeued job waits until its credential has expired.
AuthInfo=socket=$folder/munge.socket,cred_expire=10
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/local/spool
TmpFS=$folder/local
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/local/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
$nodes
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
if ((hosts)); then each_host start; else start slurmd -D; fi
wait_for "timeout 5 sinfo --noheader --format=%T 2>/dev/null | sort -u | xargs | grep -qx idle"

"$@"
