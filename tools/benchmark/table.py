"""The results, and their form as a Markdown table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from measure import Usage

HEADINGS = ("Input", "Time", "CPU", "Peak memory", "Baseline", "Its figure", "Ratio", "Target", "Result")
RIGHT_ALIGNED = {"Time", "CPU", "Peak memory", "Its figure"}


@dataclass(frozen=True)
class Target:
    text: str
    met: bool


@dataclass(frozen=True)
class Row:
    input: str
    ours: Usage
    baseline: str = ""
    baseline_figure: str = ""
    ratio: str = ""
    targets: Sequence[Target] = ()


def at_most(limit: float, value: float, unit: str = "x") -> Target:
    return Target(f"≤ {limit:g}{unit}", value <= limit)


def at_least(limit: float, value: float) -> Target:
    return Target(f"≥ {limit:g}x", value >= limit)


def memory_within(mib: int, usage: Usage) -> Target:
    return at_most(mib, usage.peak_mib, " MiB")


def seconds(value: float) -> str:
    return f"{value:.{3 if value < 0.1 else 2 if value < 10 else 1}f} s"


def size(count: float) -> str:
    unit, name = (1e9, "GB") if count >= 999.5e6 else (1e6, "MB") if count >= 999.5e3 else (1e3, "kB")
    return f"{count / unit:.3g} {name}"


def _cells(row: Row, with_targets: bool) -> tuple[str, ...]:
    targets = row.targets if with_targets else ()
    missed = ", ".join(target.text for target in targets if not target.met)
    return (
        row.input,
        seconds(row.ours.wall_seconds),
        seconds(row.ours.cpu_seconds),
        f"{row.ours.peak_mib:,.0f} MiB",
        row.baseline,
        row.baseline_figure,
        row.ratio,
        ", ".join(target.text for target in targets),
        f"**missed** {missed}" if missed else "met" if targets else "",
    )


def line(row: Row, with_targets: bool) -> str:
    return _joined(_cells(row, with_targets))


def head() -> str:
    rule = "|".join("--:" if heading in RIGHT_ALIGNED else "---" for heading in HEADINGS)
    return f"{_joined(HEADINGS)}\n|{rule}|"


def _joined(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
