#!/usr/bin/env python3
"""Run clang-tidy on every file of a build, skipping those that passed before with the same content.

Most of its time goes into the standard library's headers, so the files of each folder are joined.
Only a file that does not pass so is checked alone, which gives its objections their true place.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "culprit" / "tidy"
# GCC's options are in the commands, and libstdc++ 12 calls a deprecated function of its own in stable_sort.
EXTRA_OPTIONS = ["-Wno-unknown-warning-option", "-Wno-unused-command-line-argument", "-Wno-deprecated-declarations"]
# At full depth the analyzer spends most of the run inside the standard library.
EXTRA_OPTIONS += ["-Xclang", "-analyzer-config", "-Xclang", "mode=shallow"]
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


@dataclass
class Source:
    path: Path
    options: tuple[str, ...]
    passed: Path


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


def describe(entry: dict[str, str], settings: bytes) -> Source:
    path = Path(entry["file"])
    words = shlex.split(entry["command"])
    # Every warning fails the check anyway, so -Werror need not empty the cache.
    options = [word for word in words[1 : words.index("-o")] if word != "-Werror"]
    digest = hashlib.sha256(settings + " ".join(options).replace(str(ROOT), "").encode())
    for file in sorted(with_headers(path)):
        digest.update(file.read_bytes())
    if path.is_relative_to(ROOT / "tools"):
        options.append(f"-I{path.parent}")
    return Source(path, tuple(options), CACHE / digest.hexdigest())


def make_batches(sources: list[Source]) -> list[list[Source]]:
    batches: dict[tuple[Path, tuple[str, ...]], list[Source]] = {}
    for source in sources:
        batches.setdefault((source.path.parent, source.options), []).append(source)
    return sorted(batches.values(), key=len, reverse=True)


def objections_to(path: Path, options: tuple[str, ...], *arguments: str) -> str:
    command = [TIDY, "--quiet", *arguments, str(path), "--", *options, *EXTRA_OPTIONS]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return "" if done.returncode == 0 else done.stdout or done.stderr or f"{TIDY} failed on {path}\n"


def find_doubtful(batch: list[Source]) -> list[Source]:
    """The files that did not pass when joined."""
    owners = [source for source in batch for _ in source.path.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder) / "joined.cpp"
        joined.write_text("".join(source.path.read_text() for source in batch))
        text = objections_to(
            joined,
            (*batch[0].options, "-Wno-shadow"),
            f"--config-file={ROOT / '.clang-tidy'}",
            "--checks=-readability-duplicate-include",
        )
    places = re.findall(r"^(\S+):(\d+):\d+: error: ", text, re.MULTILINE)
    if text and (not places or "clang-diagnostic-error" in text or any(file != str(joined) for file, _ in places)):
        return batch
    return [source for source in batch if any(owners[int(line) - 1] is source for _, line in places)]


def check(batch: list[Source]) -> list[str]:
    doubtful = find_doubtful(batch) if len(batch) > 1 else batch
    found = []
    for source in batch:
        if objection := objections_to(source.path, source.options) if source in doubtful else "":
            print(objection, end="", flush=True)
            found.append(objection)
        else:
            source.passed.touch()
    return found


def main() -> int:
    entries = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    settings = (ROOT / ".clang-tidy").read_bytes() + subprocess.check_output([TIDY, "--version"]).splitlines()[0]
    CACHE.mkdir(parents=True, exist_ok=True)
    sources = [describe(entry, settings) for entry in entries]
    batches = make_batches([source for source in sources if not source.passed.exists()])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failed = sum(map(len, pool.map(check, batches)))
    print(f"{TIDY}: {len(entries) - failed} of {len(entries)} files pass")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
