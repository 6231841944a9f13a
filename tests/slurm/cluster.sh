# shellcheck shell=bash
# A real Slurm on loopback. Source it as the first process of new network, PID, mount and UTS namespaces: the daemons
# then end with that process. Everything is in memory, under /run.

nodes=(gpu-node-01 gpu-node-02 gpu-node-03)
cluster=/run/cluster
shared=/run/shared
# Each node sees a disk of its own at $local_disk. From outside they are $cluster/disks/NODE.
local_disk=/run/local
export SLURM_CONF=$cluster/slurm.conf

# wait_until SECONDS COMMAND...
wait_until() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    [ $SECONDS -lt $deadline ] || return 1
    sleep 0.2
  done
}

all_nodes_idle() { [ "$(sinfo --noheader --states idle --responding --format %D 2>/dev/null)" = ${#nodes[@]} ]; }

start_node() {
  mkdir -p "$cluster/spool-$1" "$cluster/disks/$1"
  # shellcheck disable=SC2016 # The inner shell expands them.
  unshare --uts --mount sh -c 'hostname "$0" && mount --bind "$1" "$2" && exec slurmd -N "$0"' \
    "$1" "$cluster/disks/$1" "$local_disk"
}

# signal_node SIGNAL NODE
signal_node() { kill "-$1" "$(<"$cluster/$2.pid")"; }

write_configuration() {
  cat <<END
ClusterName=test
SlurmctldHost=controller(127.0.0.1)
SlurmUser=root
StateSaveLocation=$cluster/state
SlurmctldPidFile=$cluster/controller.pid
SlurmctldLogFile=$cluster/controller.log
SlurmdSpoolDir=$cluster/spool-%n
SlurmdPidFile=$cluster/%n.pid
SlurmdLogFile=$cluster/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
MessageTimeout=5
KillWait=5
END
  local i
  for i in "${!nodes[@]}"; do echo "NodeName=${nodes[i]} NodeAddr=127.0.0.1 Port=$((6821 + i)) CPUs=4"; done
  echo "PartitionName=train Nodes=ALL Default=YES State=UP"
}

start_cluster() {
  mount -t tmpfs -o mode=755 tmpfs /run
  mount -t tmpfs tmpfs /dev/shm
  mkdir -p "$cluster/state" "$shared" "$local_disk" /run/munge
  hostname controller
  ip link set lo up
  ip address add 127.0.2.1/32 dev lo # Slurm resolves no name while 127.0.0.1 is the only address.
  echo "127.0.0.1 localhost controller ${nodes[*]}" >"$cluster/hosts"
  mount --bind "$cluster/hosts" /etc/hosts

  (umask 077 && head -c 128 /dev/urandom >"$cluster/munge.key")
  munged --force --key-file "$cluster/munge.key" --log-file "$cluster/munge.log" --seed-file "$cluster/munge.seed"
  write_configuration >"$SLURM_CONF"
  slurmctld
  local node
  for node in "${nodes[@]}"; do start_node "$node"; done
  wait_until 60 all_nodes_idle
}
