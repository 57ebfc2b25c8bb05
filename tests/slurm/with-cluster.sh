#!/usr/bin/env bash
# Runs a command beside a Slurm cluster of two nodes, as root: with-cluster.sh COMMAND...
# The cluster has a network and process ids of its own, so it reaches nothing else and all of it
# ends with the command. Its files are in ./cluster.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

if [[ $$ != 1 ]]; then
	exec unshare --net --pid --fork --kill-child --mount-proc "$0" "$@"
fi

# Only in here may Slurm's own tools be found.
PATH=${PATH//"${0%/*}/refusing:"/}

# Name lookups ask for an address on some device other than the loopback.
ip link set lo up
ip link add one type veth peer name two
ip address add 127.1.0.1/24 dev one
ip link set one up
ip link set two up

# The mounts are our own too. A socket's path must be short, and the scratch folder's is not.
mkdir cluster
mount --bind cluster /mnt
mkdir /mnt/{state,spool}
export SLURM_CONF=/mnt/slurm.conf
cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=$(hostname --short)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=/mnt/munge.socket
StateSaveLocation=/mnt/state
SlurmdSpoolDir=/mnt/spool/%n
SlurmctldPidFile=/mnt/slurmctld.pid
SlurmdPidFile=/mnt/%n.pid
SlurmctldLogFile=/mnt/slurmctld.log
SlurmdLogFile=/mnt/%n.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,sched_min_interval=0,batch_sched_delay=0
NodeName=node1 NodeHostname=$(hostname --short) NodeAddr=127.0.0.1 CPUs=2 Port=17001
NodeName=node2 NodeHostname=$(hostname --short) NodeAddr=127.0.0.1 CPUs=2 Port=17002
PartitionName=tests Nodes=ALL
EOF

mungekey --create --keyfile=/mnt/munge.key
munged --force --key-file=/mnt/munge.key --socket=/mnt/munge.socket --pid-file=/mnt/munge.pid \
	--log-file=/mnt/munge.log --seed-file=/mnt/munge.seed
slurmctld
slurmd -N node1
slurmd -N node2
until [[ $(sinfo --noheader --states=idle --format=%D) == 2 ]]; do
	if ((SECONDS > 60)); then
		tail /mnt/*.log >&2
		exit 1
	fi
	sleep 0.2
done
"$@"
