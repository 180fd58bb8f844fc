"""The `stepwatch` that pip puts on PATH. It becomes the command that the wheel carries."""

import os
import signal
import sys

from ._command import BUNDLED_COMMAND


def main() -> None:
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(BUNDLED_COMMAND, [BUNDLED_COMMAND, *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"stepwatch: cannot start {BUNDLED_COMMAND}: {error.strerror}")
