"""`lexdiff run`: configure and start the packaged Snakemake workflow."""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from lexdiff.config.loading import LOCAL_CONFIG, Config, list_config_files
from lexdiff.environment import require_workflow_support
from lexdiff.errors import LexdiffError
from lexdiff.paths import BUNDLE
from lexdiff.pipeline.monitor import CONCISE_VARIABLE
from lexdiff.progress import logger

PRESET_DIRECTORY = BUNDLE / "workflow" / "presets"
STATE_DIRECTORY = Path(".snakemake")
UNFINISHED_MARKER = STATE_DIRECTORY / "lexdiff-run-unfinished"
# Snakemake's options that choose what it prints
OUTPUT_OPTION = re.compile(
    r"-[pq]|--(quiet|printshellcmds|debug-dag|logger|show-failed-logs)(=.*)?"
)


def find_preset(preset: str | None) -> list[Path]:
    """Return the config file of `preset` as a list, which is empty without a preset."""
    names = sorted(path.stem for path in PRESET_DIRECTORY.glob("*.yaml"))
    if preset and preset not in names:
        raise LexdiffError(f"--preset must be one of {', '.join(names)}, got {preset!r}")
    return [PRESET_DIRECTORY / f"{preset}.yaml"] if preset else []


def _is_snakemake_running() -> bool:
    for process in psutil.process_iter(["cmdline", "cwd"]):
        names = [Path(argument).name for argument in (process.info["cmdline"] or [])[:3]]
        if "snakemake" in names and process.info["cwd"] == os.getcwd():
            return True
    return False


@contextmanager
def acquire_run_lock() -> Iterator[None]:
    """Lock the working directory. Unlike Snakemake's lock, it is released if its holder dies."""
    try:
        with FileLock(STATE_DIRECTORY / "lexdiff-run.lock", blocking=False):
            if _is_snakemake_running():
                raise Timeout(str(STATE_DIRECTORY))
            yield
    except Timeout:
        message = f"Another run is active in {Path.cwd()}. Wait for it, or stop it."
        raise LexdiffError(message) from None


def build_snakemake_command(
    config_files: Sequence[Path], *arguments: str, snakefile: Path = BUNDLE / "Snakefile"
) -> list[str]:
    """Return the command that runs `snakefile` with `config_files` and `arguments`."""
    configs = ["--configfile", *map(str, config_files)] if config_files else []
    return [sys.executable, "-m", "snakemake", *configs, "-s", str(snakefile), *arguments]


def _resolve_profile(profile: str) -> str:
    candidates = (Path("profiles", profile), Path(profile), BUNDLE / "profiles" / profile)
    return next((str(path.absolute()) for path in candidates if path.exists()), profile)


def _run_snakemake(command: Sequence[str]) -> int:
    with acquire_run_lock():
        if UNFINISHED_MARKER.exists():
            logger.warning("The last run was killed. Resuming it.")
            shutil.rmtree(STATE_DIRECTORY / "locks", ignore_errors=True)
        UNFINISHED_MARKER.touch()
        with subprocess.Popen(command) as child:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Snakemake also gets it, and cleans up
            signal.signal(signal.SIGTERM, lambda *_: child.terminate())
        if child.returncode < 0:  # killed by a signal
            return 128 - child.returncode
        UNFINISHED_MARKER.unlink()
        return child.returncode


def run_workflow(
    arguments: Sequence[str], preset: str | None, snakefile: Path | None, verbose: bool
) -> int:
    """Run Snakemake with `arguments` and the config of `preset`, and return its exit status.

    `snakefile` is the user's own workflow. `verbose` shows Snakemake's log in place of progress.
    """
    require_workflow_support()
    # A second --configfile would silently replace the preset's, so all are merged into one.
    parser = argparse.ArgumentParser("lexdiff run", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", action="extend", default=[])
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    parser.add_argument("--workflow-profile")
    parsed, forwarded = parser.parse_known_args(arguments)
    user_configs = [name for name in parsed.configfile if name.endswith((".yaml", ".yml", ".json"))]
    config_files = [*find_preset(preset), *(Path(name).absolute() for name in user_configs)]
    if parsed.workflow_profile:
        forwarded += ["--workflow-profile", _resolve_profile(parsed.workflow_profile)]
    elif not any(argument.startswith(("--profile", "--executor")) for argument in forwarded):
        forwarded = ["--cores", "all", *forwarded]
    if targets := [name for name in parsed.configfile if name not in user_configs]:
        forwarded += ["--", *targets]
    if snakefile and not (snakefile := snakefile.absolute()).is_file():
        raise LexdiffError(f"{snakefile}: no such file")
    if not (verbose or any(map(OUTPUT_OPTION.fullmatch, forwarded))):
        os.environ[CONCISE_VARIABLE] = "1"
    parsed.directory.mkdir(parents=True, exist_ok=True)
    os.chdir(parsed.directory)
    # Validate first: Snakemake parses the files with no size limit and no line numbers.
    if not snakefile:  # whose config.yaml is its own
        Config(list_config_files(config_files))
    if preset and LOCAL_CONFIG.exists() and not user_configs:
        hint = "To change a setting, add --configfile FILE."
        logger.warning(f"The {preset} preset overrides {LOCAL_CONFIG}. {hint}")
    snakefile = snakefile or BUNDLE / "Snakefile"
    return _run_snakemake(build_snakemake_command(config_files, *forwarded, snakefile=snakefile))
