"""Names the rank that a dead distributed PyTorch job waited for.

    report = culprit.analyze("job-48213/")
    print(report.summary, [party.rank for party in report.culprits])

Each function runs the `culprit` command that was installed with this package, and returns its JSON as an object.
"""

from ._command import Call, Error, Paths, find_binary
from ._results import History, Party, Record, Report

__all__ = ["Error", "History", "Party", "Record", "Report", "analyze", "find_binary", "history"]


def analyze(*paths: Paths, **options: object) -> Report:
    """Says what ended one job, from its files, folders and archives.

    The keywords are the command's options: `world_size=8` is `--world-size 8`. True is a flag, a list repeats the
    option, and None or False leaves it out. Raises Error where the command refuses.
    """
    return Report.of(Call("analyze", paths, options))


def history(*jobs: Paths, **options: object) -> History:
    """Says what recurs across jobs, as `culprit history` does. The keywords and errors are those of `analyze`."""
    return History.of(Call("history", jobs, options))
