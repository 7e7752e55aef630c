"""The `ladder` command."""

import signal
import sys

from ladder import _engine


def main() -> int:
    """Runs the process's command line, and returns the exit code."""
    # The command handles Ctrl-C itself, and Python's handler would never get its turn.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _engine.main(["ladder", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
