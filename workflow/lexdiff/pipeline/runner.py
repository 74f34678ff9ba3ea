"""Runs the job that standard input describes. Its outputs appear whole or not at all."""

import gc
import json
import os
import platform
import re
import shutil
import sys
import time
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from filelock import FileLock
from pydantic import validate_call
from pydantic_core import to_jsonable_python

from lexdiff.environment import redirect_library_caches
from lexdiff.errors import LexdiffError, exit_on_error
from lexdiff.io.cache import lock_entry
from lexdiff.io.files import write_json
from lexdiff.pipeline.job import STEP_PREFIX, Job, StepContext
from lexdiff.pipeline.store import Manifest, StoreEntry, hash_output
from lexdiff.progress import logger
from lexdiff.reporting.metadata import METADATA_SUFFIX

PROJECT_CACHE = Path("data/cache")
LIBRARIES = "lexdiff numpy scipy numba gensim sklearn torch transformers nltk pandas pyarrow regex"


def _get_library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for module in sys.modules.keys() & LIBRARIES.split():
        name = module.replace("sklearn", "scikit-learn")
        with suppress(metadata.PackageNotFoundError):  # a conda job runs lexdiff uninstalled
            versions[name] = metadata.version(name)
    return versions


def _call_step(job: Job, step: str, output: Path, scratch_directory: Path) -> Manifest:
    start_time, recipe = time.monotonic(), job.compute_recipe()
    for directory in (output if job.is_directory else output.parent, scratch_directory):
        directory.mkdir(parents=True, exist_ok=True)
    context = StepContext(output, scratch_directory, job.checkpoint_minutes)
    function = validate_call(resolve_name(STEP_PREFIX + step))  # converts JSON to the types
    returned = to_jsonable_python(function(context, **job.inputs | job.settings | job.hints))
    if job.compute_recipe() != recipe:
        raise LexdiffError(f"An input of {job.output} changed while the job ran. Run again.")
    provenance = recipe | {
        "seconds": round(time.monotonic() - start_time, 1),
        "machine": platform.machine(),
        "versions": _get_library_versions(),
    }
    return Manifest(recipe, facts=returned or {}, jobs={"": provenance})


def _fill_entry(job: Job, entry: StoreEntry) -> None:
    Manifest.get_path(entry.result).unlink(missing_ok=True)
    temporary_directory, scratch_directory = entry.directory / "draft", entry.directory / "partial"
    for path in (entry.result, temporary_directory):
        shutil.rmtree(path, ignore_errors=True)
    output = temporary_directory / job.output.name
    manifest = _call_step(job, job.step, output, scratch_directory)
    manifest.outputs, manifest.stored = {"": hash_output(output)}, entry.key
    output.replace(entry.result)
    manifest.save(entry.result)
    for path in (temporary_directory, scratch_directory):
        shutil.rmtree(path)


def _produce_outputs(job: Job, output: Path, scratch_directory: Path) -> Manifest:
    """Run the step or, if the store has its result, link that to `output`."""
    if job.store is None:
        return _call_step(job, job.step, output, scratch_directory)
    recipe = job.compute_recipe()
    # The output of a user's own rule has no manifest.
    key = job.compute_store_key(recipe, lambda p: Manifest.load_digests(p) or hash_output(Path(p)))
    entry = StoreEntry(Path(job.store, key))
    if job.shard_step and entry.digests:  # the whole result is stored, so no shard is read
        output.mkdir()
        return Manifest(recipe)
    if job.shard_step:
        return _call_step(job, job.shard_step, output, scratch_directory)
    with lock_entry(entry.directory):
        if entry.is_intact():
            logger.info(f"{job.output} is in the store")
        else:
            _fill_entry(job, entry)
        entry.link_result(output, job.output, job.results)
        return Manifest.load(entry.result)


def _commit_outputs(job: Job, manifest: Manifest, temporary_directory: Path) -> None:
    """Complete `manifest`, write the provenance and metadata, and move the outputs into place."""
    directory, previous = job.output.parent, Manifest.load(job.output)
    upstream: dict[str, Any] = {}
    for input_path in (path for paths in job.generated_inputs.values() for path in paths):
        upstream |= Manifest.load(Path(input_path)).jobs
    is_commit = re.fullmatch("[0-9a-f]{40}", fetched := manifest.facts.get("fetched", ""))
    manifest.jobs = upstream | {
        str(job.output): provenance
        | {"labels": job.labels}
        | ({"commit": fetched} if is_commit else {})
        for provenance in manifest.jobs.values()
    }
    names = [os.path.relpath(output, directory) for output in job.outputs]
    for name in names:
        if name.endswith(".provenance.json"):
            write_json(temporary_directory / name, manifest.jobs)
        elif name.endswith(METADATA_SUFFIX):
            write_json(temporary_directory / name, manifest.facts | job.labels)
    stored = {names[0]: manifest.outputs.get("")}
    manifest.outputs = {n: stored.get(n) or hash_output(temporary_directory / n) for n in names}
    manifest.renewals = previous.renewals
    for name in previous.outputs.keys() - names:  # no longer an output; kept if edited
        if (path := directory / name).is_file() and hash_output(path) == previous.outputs[name]:
            path.unlink()
    manifest.save(job.output)
    for name in reversed(names):
        if job.is_directory:
            shutil.rmtree(directory / name, ignore_errors=True)
        (directory / name).parent.mkdir(exist_ok=True)
        (temporary_directory / name).replace(directory / name)


def run_job(job: Job) -> None:
    """Produce the outputs of `job` in a temporary directory, and then rename them."""
    manifest_path = Manifest.get_path(job.output)
    with FileLock(f"{manifest_path}.lock"):  # a job may outlive a killed Snakemake
        shutil.rmtree(directory := manifest_path.with_suffix(".drafts"), ignore_errors=True)
        directory.mkdir()
        try:
            manifest = _produce_outputs(job, directory / job.output.name, directory / ".scratch")
            _commit_outputs(job, manifest, directory)
        finally:
            shutil.rmtree(directory, ignore_errors=True)


def main() -> None:
    """Run the job on standard input."""
    # Before NumPy loads: sums come out differently with another number of threads.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    os.environ.setdefault("NUMBA_CACHE_DIR", str(PROJECT_CACHE.resolve()))
    redirect_library_caches(PROJECT_CACHE)
    gc.set_threshold(100_000)  # a short job is mostly imports and compiling, which make no garbage
    job = Job(**json.load(sys.stdin))
    with exit_on_error(job.output):
        run_job(job)
    if "torch" not in sys.modules:  # its libraries would report frozen objects as leaked
        gc.freeze()  # or Python would search all modules for cycles at exit
