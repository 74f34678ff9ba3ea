"""The library's logger and progress bars, on standard error.

Warnings bear on the result. Level INFO is progress, which `--quiet` turns off with the bars.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

type Bar = tqdm[Any]


class _StandardErrorLines:
    """A stream that writes whole lines to the current `sys.stderr`, for logs in place of a bar."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)


class _Handler(logging.StreamHandler[_StandardErrorLines]):
    def format(self, record: logging.LogRecord) -> str:
        """Return the message of `record`, with a prefix if it is a warning."""
        return "warning: " * (record.levelno == logging.WARNING) + record.getMessage()


logger = logging.getLogger("lexdiff")
logger.addHandler(_Handler(_StandardErrorLines()))
logger.setLevel(logger.level or logging.INFO)
logger.propagate = False


def is_quiet() -> bool:
    """Return whether progress is turned off."""
    return not logger.isEnabledFor(logging.INFO)


@contextmanager
def suppress_progress() -> Iterator[None]:
    """Turn off progress messages and new bars inside the block."""
    level = logger.level
    logger.setLevel(max(level, logging.WARNING))
    try:
        yield
    finally:
        logger.setLevel(level)


def create_progress_bar(label: str, total: int, unit: str, initial: int = 0) -> Bar:
    """Return a bar from `initial` to `total` `unit`s. Without a terminal it logs every 30 s."""
    style: dict[str, Any] = {"delay": 0.5}
    if not sys.stderr.isatty():
        line = "{desc}: {percentage:.0f}%, {rate_fmt}, {remaining} left"
        style = {"file": _StandardErrorLines(), "bar_format": line, "delay": 30, "mininterval": 30}
    return tqdm(
        desc=label, total=total, initial=initial, unit=f" {unit}", unit_scale=True, leave=False,
        maxinterval=60, disable=is_quiet(), **style,
    )  # fmt: skip
