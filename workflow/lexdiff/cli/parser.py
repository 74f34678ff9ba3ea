"""The argument parser, built from the command registry, and the entry point."""

import argparse
import gc
import logging
import re
import signal
import sys
from importlib import metadata
from pathlib import Path

from lexdiff.cli.commands import COMMANDS
from lexdiff.environment import redirect_library_caches
from lexdiff.errors import exit_on_error
from lexdiff.io.cache import get_cache_directory
from lexdiff.progress import logger

# `--layers` and the numeric arguments after it, in a command line joined with NUL
LAYERS_PATTERN = re.compile(r"--layers\0((?:-?\d[\d,-]*\0)+)")


def build_parser() -> argparse.ArgumentParser:
    """Return the parser, with a subparser for each entry of `COMMANDS`."""
    parser = argparse.ArgumentParser(
        "lexdiff",
        description="Measure differences in word meaning.",
        epilog=f"example: lexdiff compare {COMMANDS['compare'].example}",
    )
    version = f"lexdiff {metadata.version('lexdiff')}"
    parser.add_argument("--version", action="version", version=version)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        summary, epilog = command.function.__doc__, f"example: lexdiff {name} {command.example}"
        subparser = subparsers.add_parser(
            name, help=summary, description=summary, epilog=epilog, allow_abbrev=False
        )
        subparser.set_defaults(command=command, output=Path("-"), quiet=False)
        if not command.forwards_arguments:  # Snakemake has its own --quiet
            subparser.add_argument(
                "-q", "--quiet", action="store_true", help="Hide progress, but not warnings."
            )
        for argument in command.arguments:
            subparser.add_argument(*argument.flags, **argument.settings)
    return parser


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    """Parse `argv`. The result's `command` is the registry entry, and `forwarded` the remainder."""
    # argparse would read the -2,-1 of `--layers -2,-1` as an option.
    command_line = LAYERS_PATTERN.sub(
        lambda match: f"--layers={match[1][:-1].replace('\0', ',')}\0", "\0".join([*argv, ""])
    )
    parser = build_parser()
    arguments, unknown = parser.parse_known_args(command_line.split("\0")[:-1])
    if unknown and not arguments.command.forwards_arguments:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    arguments.forwarded = unknown
    return arguments


def main() -> None:
    """Run the command in `sys.argv`, and write the table that it returns, if any."""
    arguments = parse_arguments(sys.argv[1:])
    if arguments.quiet:
        logger.setLevel(logging.WARNING)
    if not arguments.command.is_workflow:
        redirect_library_caches(get_cache_directory() / "libraries")
    gc.set_threshold(200_000)  # at the default, the collector rescans a large table's rows
    try:
        with exit_on_error():
            if (table := arguments.command.function(arguments)) is not None:
                from lexdiff.cli.terminal import print_result  # slow to import

                print_result(table, arguments.output, arguments.command.terminal_columns)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
