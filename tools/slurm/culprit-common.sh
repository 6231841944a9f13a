# shellcheck shell=bash
# shellcheck disable=SC2034 # The scripts that source this file use its variables.
# What culprit-run, culprit-collect and culprit-node share: time limits, and finding, saving and digesting files.

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# These lines let a later collection tell the job's own output from ours, and from that of earlier attempts.
step_begins='culprit-run: the training step begins'
verdict_begins='culprit-collect: the verdict begins'
verdict_ends='culprit-collect: the verdict ends'

say() { printf '%s: %s\n' "${program:?}" "$*" >&2; }

die() {
  say "$@"
  exit 2
}

absolute() { realpath --canonicalize-missing --no-symlinks -- "$1"; }

# seconds_until DEADLINE, on the scale of $SECONDS. Never 0, which timeout takes for no limit.
seconds_until() { echo $(($1 > SECONDS ? $1 - SECONDS : 1)); }

# bounded SECONDS COMMAND...: gives 137 when the time is up. With KILL, timeout ends itself too, so it does not wait
# for a command that is stuck in the kernel. Such a command would hold a pipe open: send its output to files.
bounded() { { timeout --signal=KILL "$@" 2>&3 3>&-; } 3>&2 2>/dev/null; }

# note ITEM RESULT [DETAIL]: a line of the status file.
note() { printf '%s\t%s\t%s\n' "$1" "$2" "${3:-}" >>"${work:?}/status"; }

# note_failure ITEM EXIT_CODE FILE...: the detail is the first line that the command left in those files.
note_failure() {
  case $2 in
    127) note "$1" absent ;;
    137) note "$1" timed-out ;;
    *) note "$1" failed "exit $2: $(cat "${@:3}" | grep -a -m 1 . | cut -c 1-200)" ;;
  esac
}

# The options that culprit-collect hands on to culprit-node.
culprit='' dumps_on=auto since='' raw_dir='' command_timeout=20 time_limit=300
dump_prefixes=() local_logs=() pattern_options=()

# take_common_option NAME VALUE: fails if it is not one of them.
take_common_option() {
  case $1 in
    --since) [[ $2 =~ ^[0-9]+$ ]] || die "$1 takes seconds since 1970, not '$2'" ;;
    --timeout | --command-timeout) [[ $2 =~ ^[1-9][0-9]*$ ]] || die "$1 takes a number of seconds, not '$2'" ;;
    --dumps-on) [[ $2 =~ ^(auto|local|shared)$ ]] || die "$1 takes auto, local or shared, not '$2'" ;;
  esac
  case $1 in
    --culprit) culprit=$(absolute "$2") ;;
    --dumps) dump_prefixes+=("$2") ;;
    --dumps-on) dumps_on=$2 ;;
    --local-logs) local_logs+=("$(absolute "$2")") ;;
    --patterns) pattern_options+=("--patterns=$(absolute "$2")") ;;
    --raw-dir) raw_dir=$(absolute "$2") ;;
    --since) since=$2 ;;
    --command-timeout) command_timeout=$2 ;;
    --timeout) time_limit=$2 ;;
    *) return 1 ;;
  esac
}

fill_in_common_defaults() {
  [ -n "$culprit" ] || culprit=$(PATH=$scripts:$PATH type -P culprit) || culprit=$scripts/culprit
  [ ${#dump_prefixes[@]} -gt 0 ] || mapfile -t dump_prefixes < <(default_dump_prefixes | sort -u)
  # Not realpath: it would drop the slash that ends a folder.
  local i
  for i in "${!dump_prefixes[@]}"; do
    [[ ${dump_prefixes[i]} == /* ]] || dump_prefixes[i]=$PWD/${dump_prefixes[i]}
  done
}

# The version of PyTorch is not known, so this gives the places of all of them.
default_dump_prefixes() {
  printenv TORCH_HCCL_DEBUG_INFO_TEMP_FILE TORCHCOMM_FR_DUMP_TEMP_FILE | grep .
  printenv TORCH_FR_DUMP_TEMP_FILE TORCH_NCCL_DEBUG_INFO_TEMP_FILE | grep . && return
  local cache=${HOME:-/tmp}/.cache
  printf '%s\n' /tmp/{nccl,hccl}_trace_rank_ "$cache/torch/nccl_trace_rank_" "$cache/torch/comm_lib_trace_rank_" \
    "${XDG_CACHE_HOME:-$cache}/torch/comm_lib_trace_rank_"
}

# is_shared PREFIX. The local types are listed, since the others are too many and stat does not know them all.
is_shared() {
  if [ "$dumps_on" != auto ]; then
    [ "$dumps_on" = shared ]
    return
  fi
  local answer
  answer=$(mktemp -p "$work")
  bounded "$command_timeout" stat --file-system --format %T -- "${1%/*}/" >"$answer" 2>/dev/null
  case $? in
    0) [[ ! $(<"$answer") =~ ^(ext[234].*|xfs|btrfs|zfs|f2fs|tmpfs|ramfs|overlayfs)$ ]] ;;
    137) true ;; # What hangs is as a rule a server.
    *) false ;;  # The folder may exist on other nodes.
  esac
}

# list_files ITEM SECONDS FIND_ARGUMENT...: prints "SECONDS_SINCE_1970 PATH" for each regular file. Never a FIFO:
# PyTorch keeps those beside its dumps, and opening one blocks.
list_files() {
  local found
  found=$(mktemp -p "$work")
  LC_ALL=C bounded "$2" find -L "${@:3}" -type f -printf '%T@ %p\n' >"$found" 2>"$found.errors"
  local code=$?
  if [ $code -eq 137 ] || grep -qv 'No such file' "$found.errors"; then
    note_failure "$1" $code "$found.errors"
  fi
  cat "$found"
}

# this_attempt_only ITEM: filters such a list down to paths. A rank that wrote no dump leaves an earlier run's.
this_attempt_only() {
  local old
  old=$(mktemp -p "$work")
  awk -v since="${since:-0}" -v old="$old" '{ if ($1 >= since + 0) print substr($0, length($1) + 2); else print >old }'
  [ ! -s "$old" ] || note "$1" left-out "$(wc -l <"$old") older than this attempt"
}

# list_dumps ITEM SECONDS PREFIX...
list_dumps() {
  local prefix deadline=$((SECONDS + $2))
  for prefix in "${@:3}"; do
    list_files "$1" "$(seconds_until $deadline)" "${prefix%/*}/" -maxdepth 1 -name "${prefix##*/}*"
  done | grep -aE '[0-9](\.[A-Za-z][A-Za-z0-9]*)*$' | this_attempt_only "$1" | sort -u
}

# save_listed ITEM SECONDS LIST FOLDER: copies each file to its full path under the folder. A hard link would not do:
# PyTorch rewrites a dump in place.
save_listed() {
  if [ ! -s "$3" ]; then
    note "$1" absent
  elif mkdir -p "$4" 2>"$work/$1.errors" && bounded "$2" xargs -d '\n' -a "$3" cp --parents --dereference \
    --reflink=auto --no-preserve=mode --preserve=timestamps -t "$4" -- >"$work/$1.errors" 2>&1; then
    note "$1" saved "$(wc -l <"$3") files"
  else
    note_failure "$1" $? "$work/$1.errors"
  fi
}

# digest ITEM SECONDS FOLDER FILE [OPTION...]
digest() {
  [ -d "$3" ] || return 0
  bounded "$2" "$culprit" digest "$3" -o "$4" "${@:5}" "${pattern_options[@]}" >"$work/$1.errors" 2>&1
  local code=$?
  case $code in
    0) note "$1" saved ;;
    127) note "$1" failed "there is no $culprit" ;;
    *) note_failure "$1" $code "$work/$1.errors" ;;
  esac
}
