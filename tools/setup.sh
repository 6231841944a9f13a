# shellcheck shell=bash
# Sourced by the scripts that build. Everything that it prints goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# A second checkout then shares the first one's objects.
export CCACHE_BASEDIR=$root

build_packages=(g++ cmake ninja-build pkg-config libcli11-dev nlohmann-json3-dev libfmt-dev libspdlog-dev libre2-dev
  pybind11-dev python3-dev libarchive-dev libzstd-dev libutf8proc-dev libisal-dev libmimalloc-dev)
test_packages=(libgtest-dev libgmock-dev python3-jsonschema groff-base jq zstd)

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

point_to_conda() {
  cat <<END
Without root, conda-forge has all that is needed (docs/install.md):
  micromamba create -f $root/cmake/environment.yml    # or: conda env create -f ...
  micromamba activate culprit
Then run this again.
END
}

# Installs those of the Debian packages that are missing. Elsewhere it does nothing, and a failed build lists them.
install_packages() {
  command -v dpkg-query >/dev/null && command -v apt-get >/dev/null || return 0
  local package missing=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! as_root true 2>/dev/null; then
    echo "These packages are missing, and only root can install them: ${missing[*]}"
    point_to_conda
    return 2
  fi
  echo "Installing ${missing[*]}"
  local log
  # Old lists may still do, so a failed update matters only if the install fails too.
  log=$(as_root apt-get update -qq 2>&1) || true
  if ! log+=$'\n'$(as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=60 "${missing[@]}" 2>&1); then
    echo "apt-get could not install them. It said:"
    tail -n 12 <<<"$log" | sed '/^$/d; s/^/  /'
    return 2
  fi
} >&2 </dev/null

# The same for what an ordinary build needs, which an active conda environment may hold instead.
provide() {
  if [ -n "${CONDA_PREFIX:-}" ] && [ -d "$CONDA_PREFIX/include/re2" ] && [ -x "$CONDA_PREFIX/bin/c++" ]; then
    return
  fi
  install_packages "$@"
}

# Where no terminal shows the build's own progress: a line for each tenth of the work, and whatever went wrong.
show_progress() {
  local line percent shown=0
  while IFS= read -r line; do
    if [[ $line =~ ^\[([0-9]+)/([0-9]+)\] ]]; then
      percent=$((BASH_REMATCH[2] > 5 ? 100 * BASH_REMATCH[1] / BASH_REMATCH[2] : 0))
    elif [[ $line =~ ^\[\ *([0-9]+)%\] ]]; then
      percent=$((SECONDS > 5 ? BASH_REMATCH[1] : 0))
    else
      [[ $line =~ ^(ninja:\ (no\ work|Entering)|--\ ) ]] || echo "$line"
      continue
    fi
    if [ $((percent / 10)) -gt $shown ]; then
      shown=$((percent / 10))
      echo "  built ${shown}0%"
    fi
  done
}

# build FOLDER TARGET [CMAKE_OPTION...]
build() {
  local folder=$root/$1 target=$2 options=("${@:3}")
  if [ ! -f "$folder/CMakeCache.txt" ]; then
    command -v ninja >/dev/null && options+=(-G Ninja)
    [ -z "${CCACHE_DISABLE:-}" ] && command -v ccache >/dev/null && options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
    echo "Building in $1/; the first time takes a few minutes."
  fi
  local log
  if [ ${#options[@]} -gt 0 ] && ! log=$(cmake -S "$root" -B "$folder" "${options[@]}" 2>&1); then
    echo "$log"
    echo "culprit needs a C++20 compiler and these, by their Debian names: ${build_packages[*]}"
    echo "The tests also need: ${test_packages[*]}"
    point_to_conda
    rm -f "$folder/CMakeCache.txt"
    return 2
  fi
  local jobs
  jobs=$(getconf _NPROCESSORS_ONLN)
  if [ -t 2 ]; then
    cmake --build "$folder" --target "$target" --parallel "$jobs"
  else
    cmake --build "$folder" --target "$target" --parallel "$jobs" 2>&1 | show_progress || return 2
  fi
} >&2 </dev/null
