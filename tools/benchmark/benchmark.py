"""Measures culprit beside its baselines on generated jobs, and prints the table of docs/performance.md.

The exit status is 1 if a culprit is wrong or a command fails. A missed target is only printed.
At full size the inputs take about 11 GB of disk, and the largest must fit in the page cache: 4 GB.
"""

from __future__ import annotations

import argparse
import math
import os
import shutil
import sys
import tempfile
from pathlib import Path

import machine
import table
from inputs import Inputs
from measure import Failure, Stopwatch
from rig import Rig, Unavailable
from rows import ROWS


def program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise argparse.ArgumentTypeError(f"{name} is not a program")
    return os.path.abspath(path)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/benchmark/run", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--binary", type=program, metavar="FILE", help="the culprit to measure (default: build/culprit, built first)")
    add("--earlier", type=program, metavar="FILE", help="a build of release 270a42c, for the row that needs one")
    add("--work", type=Path, metavar="DIR", help="keep the inputs here and reuse them (default: a temporary folder)")
    add("--only", nargs="+", choices=ROWS, default=list(ROWS), metavar="NAME", help=f"rows: {', '.join(ROWS)}")
    add("--scale", type=float, default=1, metavar="F", help="shrink every input; targets then do not apply")
    add("--repeats", type=int, default=5, metavar="N", help="runs of each command (default 5)")
    add("--cores", type=int, default=2, metavar="N", help="cores to run on (default 2, which the targets are for)")
    add("--rg", type=program, default=shutil.which("rg"), metavar="FILE", help="ripgrep (default: from PATH)")
    add("--torchfrtrace", type=program, default=shutil.which("torchfrtrace"), metavar="FILE", help="likewise")
    options = parser.parse_args()
    if options.binary is None:
        parser.error("give --binary, or start this through tools/benchmark/run")
    if not 0 < options.scale < math.inf or min(options.repeats, options.cores) < 1:
        parser.error("--scale, --repeats and --cores must be positive")
    return options


def print_results(rig: Rig, names: list[str], repeats: int) -> bool:
    """Returns whether every row that could be measured gave the right culprit."""
    with_targets, all_right = rig.scale == 1, True
    lines, notes = [table.head()], [machine.describe(rig)]
    notes.append(f"Runs of each, from the page cache: {repeats}. Times are their median, memory their highest peak.")
    if not with_targets:
        notes.append(f"The inputs are scaled by {rig.scale:g}, so the targets do not apply.")
    for name in names:
        print(name, file=sys.stderr)
        try:
            lines.append(table.line(ROWS[name](rig), with_targets))
            print(f"  {lines[-1]}", file=sys.stderr)
        except Unavailable as reason:
            notes.append(f"Not measured, {name}: {reason}.")
        except Failure as failure:
            notes.append(f"FAILED, {name}: {failure}")
            print(f"  {failure}", file=sys.stderr)
            all_right = False
    print(*lines, "", *notes, sep="\n")
    return all_right


def main() -> int:
    options = parse_arguments()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    with tempfile.TemporaryDirectory(prefix="culprit-benchmark-") as temporary:
        scratch = Path(temporary).resolve()
        rig = Rig(
            binary=options.binary,
            earlier=options.earlier,
            rg=options.rg,
            igzip=shutil.which("igzip"),
            torchfrtrace=options.torchfrtrace,
            scale=options.scale,
            scratch=scratch,
            inputs=Inputs((options.work or scratch / "inputs").resolve()),
            stopwatch=Stopwatch(scratch, options.repeats),
        )
        return 0 if print_results(rig, options.only, options.repeats) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as error:
        sys.exit(f"benchmark: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
