#!/usr/bin/env python3
"""Check that includes between folders run one way, as docs/architecture.md draws them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

BASE = {"culprit", "util", "model"}
MAY_INCLUDE = {
    "include/culprit": {"culprit"},
    "src/util": {"util"},
    "src/model": BASE,
    "src/input": {"culprit", "util", "input"},
    "src/hosts": BASE | {"hosts"},
    "src/logs": BASE | {"input", "hosts", "logs"},
    "src/dumps": BASE | {"dumps"},
    "src/digest": BASE | {"input", "digest"},
    "src/assemble": BASE | {"assemble"},
    "src/analysis": BASE | {"analysis"},
    "src/rules": BASE | {"analysis", "rules"},
    "src/action": BASE | {"action"},
    "src/history": BASE | {"action", "history"},
    "src/verdict": BASE | {"analysis", "rules", "action", "history", "verdict"},
    "src/report": {"culprit", "util", "report"},
    "src/pipeline": BASE | {"input", "hosts", "logs", "dumps", "digest", "assemble", "history", "verdict", "pipeline"},
    "src/gate": BASE | {"pipeline", "gate"},
    "src/live": BASE | {"digest", "assemble", "action", "verdict", "pipeline", "live"},
    "src/explain": BASE,
    "tools/culprit": {"culprit"},
}
INCLUDE = re.compile(r'#include "([^"/]+)/')


def violations(root: Path) -> Iterator[str]:
    for top in ("include", "src", "tools/culprit"):
        for file in sorted((root / top).rglob("*.[ch]pp")):
            name = file.relative_to(root)
            folder = "/".join(name.parts[:2])
            if folder not in MAY_INCLUDE:
                yield f"{name}: {folder} has no place in the order of folders"
                continue
            for number, line in enumerate(file.read_text().splitlines(), 1):
                include = INCLUDE.match(line)
                if include and include[1] not in MAY_INCLUDE[folder]:
                    yield f"{name}:{number}: {folder} must not include {include[1]}"
                # That builds with Debian's fmt, and not with the current one.
                if line == "#include <fmt/core.h>" and file.name != "format.hpp":
                    yield f"{name}:{number}: include util/format.hpp in place of fmt/core.h"


def main() -> int:
    found = list(violations(Path(sys.argv[1])))
    print("\n".join(found) or "includes run one way")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
