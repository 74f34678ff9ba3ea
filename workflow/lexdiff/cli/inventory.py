"""`lexdiff models`: list the store's entries by status, and remove them."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from lexdiff.cli.launcher import acquire_run_lock, build_snakemake_command, find_preset
from lexdiff.config.loading import Config, list_config_files
from lexdiff.errors import LexdiffError
from lexdiff.io.files import read_json
from lexdiff.paths import resolve_path
from lexdiff.pipeline.hooks import STORE_KEYS_VARIABLE
from lexdiff.pipeline.store import (
    DOWNLOAD_STORE,
    Manifest,
    StoreEntry,
    list_entries,
    list_output_files,
)
from lexdiff.progress import logger

# The third is a word2vec cell that the grid no longer lists. Like an unused entry, it is removed.
IN_USE, UNUSED, OUTSIDE_GRID = STATUSES = "in use", "unused", "outside the grid"


def _unlink_output(output: Path) -> None:
    """Delete the files in the manifest of `output`. Files that the user added are kept."""
    digests = Manifest.load_digests(output) or {}
    for name, path in list_output_files(output).items():
        if name in digests:
            path.unlink()
    if output.is_dir() and not list_output_files(output):
        shutil.rmtree(output)


class Inventory:
    """The store of the workflow that `preset` and `config_files` configure."""

    def __init__(self, preset: str | None, config_files: Sequence[Path]) -> None:
        self.config_files = [*find_preset(preset), *config_files]
        self.settings = Config(list_config_files(self.config_files)).settings
        self.results = Path(self.settings.results).resolve()
        self.store = Path(self.settings.derived)

    @cached_property
    def _plan(self) -> Any:
        """The planned store `keys` and `missing` inputs, from a dry run: Snakemake owns the DAG."""
        arguments = ("every_table", "ready_models", "--dry-run", "--quiet", "all")
        command = build_snakemake_command(self.config_files, *arguments)
        with tempfile.TemporaryDirectory() as directory:
            plan_path = Path(directory, "plan.json")
            environment = os.environ | {STORE_KEYS_VARIABLE: str(plan_path)}
            process = subprocess.run(command, env=environment, capture_output=True, text=True)
            if process.returncode:
                raise LexdiffError(process.stderr.strip().removeprefix("error: "))
            return read_json(plan_path)

    def _is_referenced(self, path: Path) -> bool:
        """Return whether a declared encoder uses `path`, even if no table selects the encoder."""
        for name, encoder in self.settings.encoders.items():
            for encoder_path in (resolve_path(item).resolve() for item in encoder.local_paths):
                if encoder_path.is_relative_to(path) or path.is_relative_to(encoder_path):
                    return True
            architecture = self.settings.word2vec.model
            stem = encoder.get_cell_name(architecture) if encoder.kind == "word2vec" else name
            model_directory = self.results / "encoders" / stem
            if path.match(f"word2vec/*/{stem}/*") or path.is_relative_to(model_directory):
                return True
        return False

    def _get_status(self, entry: StoreEntry) -> str:
        links = dict(entry.iter_links())  # each output of the entry, with its results directory
        is_planned = any(fnmatchcase(entry.key, key) for key in self._plan["keys"].values())
        has_other_user = any(results != self.results for results in links.values())
        paths = [*links, entry.result.resolve()]
        if is_planned or has_other_user or any(map(self._is_referenced, paths)):
            return IN_USE
        planned = {Path(output).resolve() for output in self._plan["keys"]}
        grid_cells = {link for link in links if link.is_relative_to(self.results / "word2vec")}
        return OUTSIDE_GRID if grid_cells - planned else UNUSED

    def print_entries(self, statuses: Collection[str] = STATUSES) -> list[StoreEntry]:
        """Print the status, size and one path of each entry in `statuses`, and return them."""
        if not (entries := list_entries(self.store)):
            logger.info(f"There are no models in {self.store}")
        rows = [(self._get_status(entry), entry) for entry in entries]
        rows = [(status, entry) for status, entry in rows if status in statuses]
        for status, entry in sorted(rows, key=lambda row: (row[0], row[1].key)):
            links = dict(entry.iter_links())
            outputs = sorted(links, key=lambda output: links[output] != self.results)
            path = os.path.relpath(outputs[0] if outputs else entry.result)
            megabytes = sum(size for size, _ in entry.digests.values()) / 1e6
            print(status, f"{megabytes:,.0f} MB", path, sep="\t")
        return [entry for _, entry in rows]

    def remove_unused(self, is_confirmed: bool) -> None:
        """Delete the entries that are not in use. Prompt first, unless `is_confirmed`."""
        with acquire_run_lock():
            if missing := self._plan["missing"]:
                raise LexdiffError(f"Nothing was removed, as an input is missing. {missing[0]}")
            if not (unused := self.print_entries([UNUSED, OUTSIDE_GRID])):
                return logger.info("There are no unused entries")
            if not is_confirmed:
                if not sys.stdin.isatty():
                    raise LexdiffError("Nothing was removed. To confirm in a script, add --yes.")
                if input("Delete these? [y/N] ").strip().lower() not in ("y", "yes"):
                    return logger.info("Nothing was removed")
            for entry in unused:
                for output, _ in list(entry.iter_links()):
                    _unlink_output(output)
                entry.remove()
            logger.info(f"Removed {len(unused)} entries")

    def remove_outputs(self, outputs: Sequence[Path]) -> None:
        """Delete `outputs` and their entries. The next run rebuilds them and their dependents."""
        if invalid := [output for output in outputs if not Manifest.load(output).stored]:
            raise LexdiffError(
                f"--remove expects a model, corpus or download under results, got {invalid[0]}"
            )
        with acquire_run_lock():
            for output in outputs:
                manifest = Manifest.load(output)
                _unlink_output(output)
                for store in (self.store, DOWNLOAD_STORE):
                    StoreEntry(store / str(manifest.stored)).remove()
                manifest.renewals += 1
                manifest.save(output)
