"""Says what the figures were measured on."""

from __future__ import annotations

import os
import platform
import re
from pathlib import Path

from measure import run
from rig import Rig


def describe(rig: Rig) -> str:
    versions = [_version(rig.binary), f"{platform.python_implementation()} {platform.python_version()}"]
    if rig.rg:
        versions.append(_version(rig.rg))
    if rig.torchfrtrace:
        versions.append(_torch_version(rig.torchfrtrace))
    return f"Cores: {len(os.sched_getaffinity(0))} of {os.cpu_count()}, {_cpu_model()}. {', '.join(versions)}."


def _cpu_model() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def _version(program: str) -> str:
    return run([program, "--version"]).partition("\n")[0]


def _torch_version(torchfrtrace: str) -> str:
    """The command has no --version, so look in the environment that it was installed in."""
    for record in Path(torchfrtrace).resolve().parents[1].glob("lib/python*/*-packages/torch-*.dist-info"):
        return f"PyTorch {record.stem.removeprefix('torch-')}"
    return "PyTorch of unknown version"
