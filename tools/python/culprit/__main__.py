"""`python -m culprit` is the command."""

import os
import signal
import sys

from ._command import Error, find_binary


def main() -> int:
    # Python ignores these, which a program that it executes would inherit.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("CULPRIT_PYTHON", sys.executable)
    try:
        binary = find_binary()
        os.execv(binary, [binary, *sys.argv[1:]])
    except Error as error:
        print(f"culprit: {error}", file=sys.stderr)
    except OSError as error:
        print(f"culprit: {binary}: {error.strerror}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
