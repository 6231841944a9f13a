#!/usr/bin/env python3
"""Run clang-tidy on every file of a build, skipping those that passed before with the same content."""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "culprit" / "tidy"
# GCC's options are in the commands, and libstdc++ 12 calls a deprecated function of its own in stable_sort.
EXTRA_ARGUMENTS = ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-deprecated-declarations"]
# At full depth the analyzer spends most of the run inside the standard library.
EXTRA_ARGUMENTS += [f"--extra-arg={word}" for word in ("-Xclang", "-analyzer-config", "-Xclang", "mode=shallow")]
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


def with_headers(source: Path) -> set[Path]:
    """The file and every header of ours that it includes, however indirectly."""
    found, pending = {source}, [source]
    while pending:
        file = pending.pop()
        for name in INCLUDE.findall(file.read_text()):
            for folder in (file.parent, ROOT / "src", ROOT / "include", ROOT / "tests"):
                header = folder / name
                if header.exists() and header not in found:
                    found.add(header)
                    pending.append(header)
    return found


def check(build: Path, entry: dict[str, str], settings: bytes) -> str:
    """What clang-tidy objects to; empty if nothing."""
    # Every warning fails the check anyway, so -Werror need not empty the cache.
    options = entry["command"].replace(str(ROOT), "").replace(" -Werror", "")
    digest = hashlib.sha256(settings + options.encode())
    for file in sorted(with_headers(Path(entry["file"]))):
        digest.update(file.read_bytes())
    passed = CACHE / digest.hexdigest()
    if passed.exists():
        return ""
    command = [TIDY, "--quiet", "-p", str(build), *EXTRA_ARGUMENTS, entry["file"]]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return done.stdout or done.stderr or f"{TIDY} failed on {entry['file']}\n"
    passed.touch()
    return ""


def main() -> int:
    build = Path(sys.argv[1])
    entries = json.loads((build / "compile_commands.json").read_text())
    settings = (ROOT / ".clang-tidy").read_bytes() + subprocess.check_output([TIDY, "--version"]).splitlines()[0]
    CACHE.mkdir(parents=True, exist_ok=True)
    failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for objection in pool.map(lambda entry: check(build, entry, settings), entries):
            print(objection, end="", flush=True)
            failed += bool(objection)
    print(f"{TIDY}: {len(entries) - failed} of {len(entries)} files pass")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
