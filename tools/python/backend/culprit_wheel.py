"""Packs the binary and the Python package as a wheel. pip calls it as a PEP 517 backend, and tools/build-wheel runs it.

The binary is the one that CULPRIT_BINARY names, or else the one that tools/build-static builds.
"""

from __future__ import annotations

import base64
import hashlib
import os
import platform
import stat
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
ROOT = PROJECT.parents[1]

METADATA = """\
Metadata-Version: 2.1
Name: culprit
Version: {version}
Summary: Names the rank that a dead PyTorch job waited for
License: MIT
Requires-Python: >=3.9
Classifier: Operating System :: POSIX :: Linux
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

{readme}"""


class UnsupportedOperation(Exception):
    """PEP 517's name for a hook that a backend declines."""


def find_or_build_binary() -> Path:
    given = os.environ.get("CULPRIT_BINARY")
    if given:
        # pip runs a backend in the project's folder, so the user's own is not known.
        if not os.path.isabs(given) or not os.path.isfile(given):
            sys.exit(f"CULPRIT_BINARY must be the absolute path of a built culprit, and {given} is not")
        return Path(given)
    built = subprocess.run([ROOT / "tools" / "build-static"], stdout=subprocess.PIPE, text=True, check=False)
    if built.returncode != 0:
        sys.exit("The static binary was not built. docs/install.md tells how to make a wheel of another build.")
    return Path(built.stdout.strip())


def version_of(binary: Path) -> str:
    try:
        words = subprocess.run([binary, "--version"], capture_output=True, text=True, check=False).stdout.split()
    except OSError as error:
        sys.exit(f"{binary}: {error.strerror}")
    if len(words) < 2 or words[0] != "culprit":
        sys.exit(f"{binary} is not culprit: --version does not say so")
    return words[1]


def is_static(program: bytes) -> bool:
    """Whether it is a 64-bit ELF file that asks for no dynamic loader."""
    if not program.startswith(b"\x7fELF\x02\x01"):
        return False
    (table,) = struct.unpack_from("<Q", program, 32)
    size, count = struct.unpack_from("<HH", program, 54)
    interpreter = 3
    return all(struct.unpack_from("<I", program, table + index * size)[0] != interpreter for index in range(count))


def platform_tags(program: bytes) -> list[str]:
    machine = platform.machine()
    if not is_static(program):
        return [f"linux_{machine}"]
    # A static binary uses no glibc of the system's. So it takes the oldest tag, with the alias that an old pip needs.
    oldest = ["manylinux_2_5", "manylinux1"] if machine == "x86_64" else ["manylinux_2_17", "manylinux2014"]
    return [f"{tag}_{machine}" for tag in oldest]


def licences(program: bytes) -> dict[str, bytes]:
    packages = (ROOT / "cmake" / "static-packages.txt").read_text().split() if is_static(program) else []
    notices = {package: Path("/usr/share/doc", package, "copyright") for package in packages}
    files = {"LICENSE": ROOT / "LICENSE", **notices}
    return {name: file.read_bytes() for name, file in files.items() if file.is_file()}


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    binary = find_or_build_binary()
    version = version_of(binary)
    program = binary.read_bytes()
    tags = platform_tags(program)
    info = f"culprit-{version}.dist-info"
    command = f"culprit-{version}.data/scripts/culprit"
    sources = sorted([*(PROJECT / "culprit").glob("*.py"), PROJECT / "culprit" / "py.typed"])
    wheel = ["Wheel-Version: 1.0", "Generator: culprit_wheel", "Root-Is-Purelib: false"]
    files = {
        **{f"culprit/{source.name}": source.read_bytes() for source in sources},
        command: program,
        **{f"{info}/licenses/{name}": text for name, text in licences(program).items()},
        f"{info}/METADATA": METADATA.format(version=version, readme=(ROOT / "README.md").read_text("utf-8")).encode(),
        f"{info}/WHEEL": "".join(f"{line}\n" for line in wheel + [f"Tag: py3-none-{tag}" for tag in tags]).encode(),
    }
    files[f"{info}/RECORD"] = "".join([*map(record_line, files, files.values()), f"{info}/RECORD,,\n"]).encode()

    name = f"culprit-{version}-py3-none-{'.'.join(sorted(tags))}.whl"
    os.makedirs(wheel_directory, exist_ok=True)
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as archive:
        for path, content in files.items():
            # Its date is fixed, so the same files give the same wheel.
            member = zipfile.ZipInfo(path)
            member.external_attr = (stat.S_IFREG | (0o755 if path == command else 0o644)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("the source is the whole repository; build a wheel, or install from git")


if __name__ == "__main__":
    print(Path(sys.argv[1], build_wheel(sys.argv[1])))
