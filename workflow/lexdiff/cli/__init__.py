"""The `lexdiff` command."""

from lexdiff.cli.parser import main

__all__ = ["main"]
