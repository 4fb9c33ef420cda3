#!/usr/bin/env bash
# with_slurm.sh FOLDER COMMAND...: runs the command beside a one-node Slurm that keeps its files in
# FOLDER. Both live in namespaces of their own: the only network is loopback, the machine's Slurm
# config is untouched, and the daemons end with the command.
set -euo pipefail
if [ $$ != 1 ]; then
    exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi
state=$1
shift
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # with 127.0.0.1 alone, getaddrinfo takes IPv4 to be off
hostname localhost

mount -t tmpfs -o mode=755 tmpfs /run
mkdir -p /run/munge "$state"/{etc,controller,node}
mungekey --create --keyfile /run/munge/key
munged --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed

cat >"$state/etc/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MpiDefault=none
MinJobAge=3600
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=test Nodes=localhost Default=YES State=UP
CONF
# Snakemake's plugin drops SLURM_CONF, so the config must be in its default place.
mount --bind "$state/etc" /etc/slurm
slurmctld
slurmd
timeout 60 sh -c 'until sinfo --noheader --format=%t | grep -qx idle; do sleep 0.5; done'

"$@"
