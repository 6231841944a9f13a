"""Runs commands and measures their time and memory."""

from __future__ import annotations

import shlex
import statistics
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent

Arguments = Sequence[str | Path]


class Failure(Exception):
    """A command failed, or named the wrong rank."""


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Command:
    arguments: Arguments
    check_output: Callable[[str], None] | None = None


def run(arguments: Arguments) -> str:
    """Returns the standard output of a command whose time is of no interest."""
    done = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False)
    _require_success(arguments, done.returncode, done.stderr)
    return done.stdout


def compile_c(source: str, output: Path, *options: str) -> Path:
    run(["cc", "-O2", HERE / source, "-o", output, *options])
    return output


def _require_success(arguments: Arguments, status: int, errors: str) -> None:
    if status != 0:
        raise Failure(f"{shlex.join(map(str, arguments))} exited with {status}: {errors.strip()[-500:]}")


class Stopwatch:
    def __init__(self, scratch: Path, repeats: int) -> None:
        self._program = compile_c("stopwatch.c", scratch / "stopwatch")
        self._result = scratch / "usage"
        self._output = scratch / "output"
        self._repeats = repeats

    def once(self, command: Command) -> Usage:
        # A file, since a pipe would make the command wait for this process.
        with self._output.open("wb") as output:
            done = subprocess.run(
                [self._program, self._result, *command.arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                errors="replace",
                check=False,
            )
        _require_success(command.arguments, done.returncode, done.stderr)
        if command.check_output:
            command.check_output(self.last_output())
        wall_seconds, cpu_seconds, peak_kib = map(float, self._result.read_text().split())
        return Usage(wall_seconds, cpu_seconds, peak_kib / 1024)

    def compare(self, *commands: Command) -> list[Usage]:
        """Each command's median times and highest peak. They take turns, so a busy spell slows all of them."""
        rounds = [[self.once(command) for command in commands] for _ in range(self._repeats)]
        return [
            Usage(
                statistics.median(usage.wall_seconds for usage in usages),
                statistics.median(usage.cpu_seconds for usage in usages),
                max(usage.peak_mib for usage in usages),
            )
            for usages in zip(*rounds, strict=True)
        ]

    def last_output(self) -> str:
        return self._output.read_text(encoding="utf-8", errors="replace")
