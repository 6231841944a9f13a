"""Generates jobs in the work folder, or finds them there, and brings them into the page cache."""

from __future__ import annotations

import gzip
import json
import math
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from job_model import RANKS_PER_NODE
from measure import HERE, run

FEWEST_ENTRIES = 20
READ_BYTES = 1 << 20


@dataclass(frozen=True)
class Shape:
    """The generator's arguments."""

    ranks: int
    tp: int = 8
    pp: int = 1
    entries: int = 0  # 0 for a job without dumps
    log_mb: float = 0
    nccl_debug: bool = False
    culprit_place: float = 0.4115  # as a share of the ranks: rank 421 of 1,024

    def scaled(self, scale: float) -> Shape:
        """Keeps whole nodes, and at least two replicas of the model."""
        unit = math.lcm(RANKS_PER_NODE, self.tp * self.pp)
        return replace(
            self,
            ranks=max(2, math.ceil(self.ranks * scale / unit)) * unit,
            entries=self.entries and max(FEWEST_ENTRIES, round(self.entries * scale)),
            log_mb=self.log_mb * scale,
        )

    def arguments(self) -> list[str]:
        return [
            f"--ranks={self.ranks}",
            f"--tp={self.tp}",
            f"--pp={self.pp}",
            f"--culprit={int(self.ranks * self.culprit_place)}",
            f"--entries={self.entries}" if self.entries else "--no-dumps",
            *([f"--log-mb={self.log_mb:g}"] if self.log_mb else []),
            *(["--nccl-debug"] if self.nccl_debug else []),
        ]


@dataclass(frozen=True)
class Case:
    """Files to analyse, and the ranks that must be named."""

    folder: Path
    culprits: list[int]

    def files(self) -> list[Path]:
        return sorted(path for path in self.folder.rglob("*") if path.is_file())

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.files())


class Inputs:
    def __init__(self, work: Path) -> None:
        self._work = work

    def job(self, shape: Shape) -> Case:
        arguments = shape.arguments()
        folder = self._made(
            "_".join(argument.removeprefix("--") for argument in arguments).replace("=", "-"),
            lambda out: run([sys.executable, "-B", HERE / "make_job.py", out, *arguments]),
        )
        return _warmed(Case(folder / "job", json.loads((folder / "truth.json").read_text())["culprits"]))

    def as_one_file(self, logs: Case) -> Case:
        def concatenate(out: Path) -> None:
            with (out / "job.log").open("wb") as whole:
                for path in logs.files():
                    with path.open("rb") as part:
                        shutil.copyfileobj(part, whole)

        return _warmed(replace(logs, folder=self._made(f"{logs.folder.parent.name}_one-file", concatenate)))

    def gzipped(self, log: Case) -> Case:
        def pack(out: Path) -> None:
            (path,) = log.files()
            with path.open("rb") as plain, gzip.open(out / f"{path.name}.gz", "wb", compresslevel=6) as packed:
                shutil.copyfileobj(plain, packed)

        return _warmed(replace(log, folder=self._made(f"{log.folder.parent.name}_gzipped", pack)))

    def as_many_jobs(self, job: Case, count: int) -> Case:
        """The job's one log, under as many of Slurm's ids."""

        def copy(out: Path) -> None:
            (path,) = job.files()
            for number in range(count):
                shutil.copyfile(path, out / f"slurm-{100_000 + number}.out")

        return _warmed(replace(job, folder=self._made(f"{job.folder.parent.name}_{count}-times", copy)))

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder gets its name only when it is whole, so an interrupted run leaves nothing that is reused."""
        folder, partial = self._work / name, self._work / f"{name}.partial"
        if not folder.exists():
            print(f"  making {name}", file=sys.stderr)
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            make(partial)
            partial.rename(folder)
            # Otherwise the kernel would write it out during the measurements.
            run(["sync", "--file-system", folder])
        return folder


def _warmed(case: Case) -> Case:
    buffer = bytearray(READ_BYTES)
    for path in case.files():
        with path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass
    return case
