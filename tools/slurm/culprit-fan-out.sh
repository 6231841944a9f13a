# shellcheck shell=bash
# shellcheck disable=SC2154 # culprit-collect sets folder, work and scripts.
# Runs culprit-node on every node of the job that will have it.

srun_pid=''

# node_range FILE: gpu[01-64] for a file of names. Thousands of names would not fit in one argument.
node_range() { scontrol show hostlistsorted "$1"; }

# unfinished_among FILE. It lists the folder, since NFS remembers that a name was not there.
unfinished_among() { find "$folder/status" -type f -printf '%f\n' | sort | comm -23 "$1" -; }

# Nodes that srun says it could not reach.
unreachable() { sed -n 's/.*Task launch for .* failed on node \([^:]*\):.*/\1/p' "$folder/srun.log" | sort -u; }

# usable_nodes ALLOCATED: srun refuses a whole step for one node that has left the job or is known to be dead.
usable_nodes() {
  bounded "$command_timeout" sinfo --dead --Node --noheader --format %N >"$work/dead" 2>/dev/null
  if [ -n "$1" ]; then scontrol show hostnames "$1"; else cat "$work/nodes"; fi |
    sort -u | comm -23 - <(sort -u "$work/dead")
}

# start_srun NODES_FILE COMMAND...
start_srun() {
  local count nodes
  count=$(wc -l <"$1") nodes=$(node_range "$1")
  (
    # The shape of the training step must not carry over.
    unset "${!SLURM_NTASKS@}" "${!SLURM_GPUS@}" "${!SLURM_CPUS_PER@}" SLURM_NPROCS SLURM_TRES_PER_TASK \
      SRUN_CPUS_PER_TASK SLURM_DISTRIBUTION SLURM_HOSTFILE SLURM_EXACT SLURM_EXCLUSIVE SLURM_STDOUTMODE \
      SLURM_STDERRMODE "${!SLURM_CPU_BIND@}"
    # Without --wait=0, a site's WaitTime would end the slow nodes soon after the first has finished.
    exec srun --job-name=culprit-collect --nodelist="$nodes" --nodes="$count" --ntasks="$count" --ntasks-per-node=1 \
      --overlap --whole --no-kill --kill-on-bad-exit=0 --wait=0 --mpi=none --export=ALL \
      --input=none --label --chdir=/ "${@:2}"
  ) </dev/null >>"$folder/srun.log" 2>&1 &
  srun_pid=$!
  disown $srun_pid
}

# TERM makes srun cancel its step. It would then wait for the dead nodes, so KILL follows.
stop_srun() {
  [ -n "$srun_pid" ] || return 0
  local tenths
  kill -TERM "$srun_pid"
  for ((tenths = 0; tenths < 10; tenths++)); do
    kill -0 "$srun_pid" || break
    sleep 0.1
  done
  [ $tenths -lt 10 ] || kill -KILL "$srun_pid"
  srun_pid=''
} 2>/dev/null

# watch_srun DEADLINE NODES_FILE. srun's own end comes late, or never, if a node holds a process that cannot be killed.
watch_srun() {
  local known
  known=$(unreachable | wc -l)
  while sleep 0.5 && kill -0 "$srun_pid" 2>/dev/null; do
    if [ -z "$(unfinished_among "$2")" ]; then
      sleep 0.5 # Time for a sound step to end by itself, rather than be recorded as cancelled.
      break
    fi
    if [ $SECONDS -ge "$1" ] || [ "$(unreachable | wc -l)" -gt "$known" ]; then break; fi
  done
  stop_srun
}

# fan_out DEADLINE ALLOCATED OPTION...
# When the launch fails on one node, srun kills the step on all, whatever its options. So there are further rounds, for
# the nodes that were cut off. A step for each node would need none, but thousands of steps swamp the controller.
fan_out() {
  local deadline=$1 round
  usable_nodes "$2" >"$work/usable"
  : >"$folder/srun.log"
  for ((round = 0; round < 4 && SECONDS < deadline; round++)); do
    unfinished_among "$work/usable" | comm -23 - <(unreachable) >"$work/pending"
    [ -s "$work/pending" ] || break
    # The nodes stop a little early, so that they have time to say what they could not do.
    start_srun "$work/pending" "$scripts/culprit-node" "${@:3}" \
      --timeout $(($(seconds_until "$deadline") * 9 / 10 + 1)) "$folder"
    watch_srun "$deadline" "$work/pending"
  done
}
