"""What every row measures with: the binary, its baselines, the inputs and the stopwatch."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path

from inputs import Case, Inputs
from measure import Command, Failure, Stopwatch


class Unavailable(Exception):
    """A row cannot be measured here. That is no failure."""


@dataclass(frozen=True)
class Rig:
    binary: str
    earlier: str | None
    rg: str | None
    igzip: str | None
    torchfrtrace: str | None
    scale: float
    scratch: Path
    inputs: Inputs
    stopwatch: Stopwatch

    def json_report(self, case: Case, *launcher: str) -> Command:
        def check(output: str) -> None:
            try:
                named = [culprit["rank"] for culprit in json.loads(output)["culprits"]]
            except (ValueError, KeyError, TypeError) as error:
                raise Failure(f"no report for {case.folder}: {error!r}") from error
            _require_culprits(case, named)

        return Command([*launcher, self.binary, case.folder, "--format", "json"], check)

    def text_report(self, case: Case) -> Command:
        def check(output: str) -> None:
            headline = re.match(r"Rank (\d+) ", output)
            _require_culprits(case, [int(headline[1])] if headline else [])

        return Command([self.binary, case.folder], check)

    def history(self, case: Case, jobs: int) -> Command:
        def check(output: str) -> None:
            incidents = json.loads(output)["incidents"]
            if len(incidents) != jobs:
                raise Failure(f"{len(incidents)} incidents in {case.folder} instead of {jobs}")
            for incident in incidents:
                _require_culprits(case, [culprit["rank"] for culprit in incident["culprits"]])

        return Command([self.binary, "history", case.folder, "--format", "json"], check)


def _require_culprits(case: Case, named: list[int]) -> None:
    if named != case.culprits:
        raise Failure(f"wrong culprit for {case.folder}: {named} instead of {case.culprits}")
