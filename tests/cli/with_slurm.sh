#!/usr/bin/env bash
# Runs a command on a Slurm cluster of one node, which lives in FOLDER. Then waits for the jobs that
# it submitted, and prints how each ended. Needs root.
#
#     with_slurm.sh FOLDER COMMAND...
#
# The cluster has namespaces of its own. Its only network is loopback, and its daemons end with
# this script.
set -euo pipefail
PATH=$PATH:/usr/sbin

if (($$ != 1)); then
    exec unshare --net --uts --pid --mount-proc --kill-child "$BASH" "$0" "$@"
fi

state=$1
shift
mkdir -p "$state"/{controller,node}
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # or else getaddrinfo() takes IPv4 for unconfigured

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=32 RealMemory=100000 Gres=gpu:4
PartitionName=all Nodes=ALL Default=YES
CONF
# The node pretends to have room for four tasks, and four GPUs, for which any files will do.
touch "$state"/gpu{0..3}
echo "Name=gpu File=$state/gpu[0-3]" >"$state/gres.conf"
echo "CgroupPlugin=cgroup/v1" >"$state/cgroup.conf" # unused, but v2 would want systemd

mungekey --create --keyfile "$state/munge.key"
munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munge.pid" --seed-file "$state/munge.seed" --log-file "$state/munge.log"
slurmctld -D &>"$state/controller.log" &
slurmd -D &>"$state/node.log" &

"$@" >&2
# `sbatch --wait` would sleep for up to half a minute between looks.
while [[ -n $(squeue --noheader) ]]; do sleep 0.1; done
squeue --noheader --array --states=all --format=%T
