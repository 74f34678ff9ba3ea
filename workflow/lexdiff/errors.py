"""The exception for user errors, which the command line reports without a traceback."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

MAX_REPORTED_PROBLEMS = 20


class LexdiffError(Exception):
    """An error that the user can fix. The message gives its location and cause."""


def raise_problems(problems: Sequence[str]) -> None:
    """Raise one `LexdiffError` that lists `problems`, if any, so that all can be fixed at once."""
    if not problems:
        return
    lines = list(problems[:MAX_REPORTED_PROBLEMS])
    if len(problems) > MAX_REPORTED_PROBLEMS:
        lines.append(f"... and {len(problems) - MAX_REPORTED_PROBLEMS} more")
    raise LexdiffError("\n".join(lines))


@contextmanager
def exit_on_error(output: object = "the output") -> Iterator[None]:
    """Exit with one message on a user or OS error. It names `output` if the error has no path."""
    try:
        yield
    except LexdiffError as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:
        os._exit(141)  # 128 + SIGPIPE, as with `| head`. A normal exit would flush again.
    except OSError as error:
        # NumPy reports a short write with no errno.
        cause = error.strerror or f"{error}. Is the disk full?"
        sys.exit(f"error: {error.filename or output}: {cause}")
