#!/bin/bash
# host.sh start|kill NUMBER
# One host of the cluster of slurm.sh: a slurmd with a name, a network, processes and a local disk of its own.
set -euo pipefail
folder=$(dirname "$SLURM_CONF") number=$2
name=host$number

case $1 in
start)
    if [[ -e $folder/$name.pid ]]; then exit; fi
    unshare --net --uts --ipc --pid --fork --kill-child --mount-proc "$0" boot "$number" \
        >>"$folder/log" 2>&1 </dev/null &
    echo $! >"$folder/$name.pid"
    while [[ $(readlink "/proc/$!/ns/net") = $(readlink /proc/self/ns/net) ]]; do sleep 0.02; done
    ip link add name "$name" master switch up type veth peer name cable address "02:00:00:00:00:0$number" netns $!
    ;;
boot)
    hostname "$name"
    mount -t tmpfs tmpfs "$folder/local"
    mount -t tmpfs tmpfs /dev/shm
    mkdir "$folder/local/spool"
    until ip address add "10.77.0.1$number/24" dev cable 2>/dev/null; do sleep 0.02; done
    ip link set lo up
    ip link set cable up
    # As the first process, this shell collects the orphans.
    slurmd -D -b &
    wait
    ;;
kill)
    if [[ ! -e $folder/$name.pid ]]; then exit; fi
    # The cable goes first, since a host that dies does not close its connections.
    ip link delete "$name"
    kill -KILL "$(<"$folder/$name.pid")"
    rm "$folder/$name.pid"
    ;;
esac
