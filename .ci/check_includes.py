#!/usr/bin/env python3
"""Check that includes between folders run one way, as docs/architecture.md draws them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

BASE = {"culprit", "util", "model"}
JUDGING = BASE | {"timeline", "analysis"}
# Each folder, with the folders and single headers that it may include besides its own. The longest match counts.
MAY_INCLUDE: dict[str, set[str]] = {
    "include/culprit": {"culprit"},
    "src/util": set(),
    "src/model": BASE,
    "src/signatures": BASE,
    "src/timeline": BASE,
    "src/input": {"culprit", "util"},
    "src/hosts": BASE | {"timeline/stamp.hpp", "timeline/table_dates.hpp", "timeline/zones.hpp"},
    "src/logs": BASE | {"input", "hosts", "signatures", "timeline/stamp.hpp", "timeline/zones.hpp"},
    "src/dumps": BASE,
    "src/digest": BASE | {"input", "signatures"},
    "src/jobs": BASE | {"timeline"},
    "src/assemble/select": BASE | {"timeline"},
    "src/assemble/identify": BASE | {"assemble/select"},
    "src/assemble/merge": BASE | {"timeline", "assemble/select", "assemble/identify"},
    "src/assemble": BASE | {"timeline"},
    "src/analysis": BASE | {"timeline"},
    "src/rules/culprit": JUDGING | {"rules/common"},
    "src/rules/failure": JUDGING | {"rules/common"},
    "src/rules/cause": JUDGING | {"rules/common"},
    "src/rules/common": JUDGING,
    "src/rules": JUDGING,
    "src/verdict": JUDGING | {"rules/common", "rules/rules.hpp"},
    "src/action": BASE,
    "src/history": BASE | {"action"},
    "src/advice": JUDGING | {"signatures", "rules/common", "action"},
    "src/diagnosis": JUDGING | {"signatures", "rules/common", "verdict", "advice", "history"},
    "src/report": {"culprit", "util"},
    "src/pipeline": BASE
    | {"signatures", "input", "hosts", "logs", "dumps", "digest", "jobs", "assemble", "history", "diagnosis"},
    "src/gate": BASE | {"pipeline"},
    "src/live": BASE | {"digest", "assemble", "action", "diagnosis", "pipeline"},
    "src/explain": BASE | {"signatures"},
    "tools/culprit": {"culprit"},
}
INCLUDE = re.compile(r'#include "([^"]+/[^"]+)"')


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")


def violations(root: Path) -> Iterator[str]:
    for top in ("include", "src", "tools/culprit"):
        for file in sorted((root / top).rglob("*.[ch]pp")):
            name = file.relative_to(root)
            folder = max((known for known in MAY_INCLUDE if is_under(str(name), known)), key=len, default=None)
            if folder is None:
                yield f"{name}: {name.parent} has no place in the order of folders"
                continue
            allowed = MAY_INCLUDE[folder] | {folder.removeprefix("src/")}
            for number, line in enumerate(file.read_text().splitlines(), 1):
                include = INCLUDE.match(line)
                if include and not any(is_under(include[1], place) for place in allowed):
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
