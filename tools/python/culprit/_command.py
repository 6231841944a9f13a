"""Finds the binary, and runs it."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Union

PathLike = Union[str, "os.PathLike[str]"]
Paths = Union[PathLike, Iterable[PathLike]]


class Error(Exception):
    """The command refused, or could not be run. The text is its own message."""


def installed_binaries() -> Iterator[Path]:
    site = Path(__file__).parent.parent
    # pip install --target puts it here, and records another place.
    yield site / "bin" / "culprit"
    for distribution in metadata.distributions(name="culprit", path=[str(site)]):
        for file in distribution.files or []:
            if file.name == "culprit":
                yield Path(os.path.normpath(site / file))


def find_binary() -> str:
    """The command that came with this package, or the one that CULPRIT_BINARY names. PATH is not searched."""
    given = os.environ.get("CULPRIT_BINARY")
    if given:
        return os.path.abspath(given)
    for binary in installed_binaries():
        if binary.is_file():
            return str(binary)
    raise Error("the culprit command is not installed with this package; install the wheel, or set CULPRIT_BINARY")


def option_values(value: object) -> Iterator[str]:
    if isinstance(value, (str, bytes, os.PathLike)):
        yield os.fsdecode(value)
    elif isinstance(value, datetime):
        yield value.isoformat(timespec="seconds")
    elif isinstance(value, Mapping):
        yield from (f"{str(name).replace('_', '-')}={item}" for name, item in value.items())
    elif isinstance(value, Iterable):
        for item in value:
            yield from option_values(item)
    else:
        yield str(value)


def option_words(name: str, value: object) -> Iterator[str]:
    if name in ("format", "output", "help"):
        raise TypeError(f"{name} is no keyword here; a result has to_dict() and render()")
    flag = "--" + name.replace("_", "-")
    if value is True:
        yield flag
    elif value is not None and value is not False:
        for text in option_values(value):
            yield from (flag, text)


class Call:
    """One use of the command. It can be repeated for another format, even after a change of folder."""

    def __init__(self, command: str, paths: Iterable[Paths], options: Mapping[str, object]) -> None:
        self.command = command
        self.options = [word for name, value in options.items() for word in option_words(name, value)]
        self.paths = list(option_values(paths))
        self.folder = os.getcwd()

    def run(self, form: str) -> str:
        words = [find_binary(), self.command, "--format", form, *self.options, "--", *self.paths]
        # The static binary hands a pickle that only Python reads to this Python.
        environment = {"CULPRIT_PYTHON": sys.executable, **os.environ}
        try:
            done = subprocess.run(
                words, cwd=self.folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False
            )
        except OSError as error:
            raise Error(f"{error.filename or words[0]}: {error.strerror}") from error
        message = done.stderr.decode(errors="replace")
        if done.returncode != 0:
            raise Error(message.strip().removeprefix("culprit: ") or f"culprit ended with status {done.returncode}")
        if message:
            sys.stderr.write(message)
        return done.stdout.decode()
