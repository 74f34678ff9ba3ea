"""Finding the user's files among a job's outputs, and saving them before Snakemake deletes them."""

import os
from itertools import count
from pathlib import Path

from lexdiff.io.cache import get_file_digest
from lexdiff.io.files import write_atomically
from lexdiff.pipeline.job import Job
from lexdiff.pipeline.store import Manifest, hash_output, list_output_files
from lexdiff.progress import logger


def inspect_outputs(job: Job, manifest: Manifest) -> tuple[list[Path], bool]:
    """Return the files of `job` that differ from `manifest`, and whether any is missing."""
    foreign, outputs = [], list(map(Path, job.outputs))
    is_incomplete = len(set(map(Path.exists, outputs))) > 1
    for output in filter(Path.exists, outputs):
        files = list_output_files(output)
        if (expected := manifest.outputs.get(os.path.relpath(output, job.output.parent))) is None:
            foreign += [output] if files else []
            continue
        is_incomplete |= not files.keys() >= expected.keys()
        for name, path in files.items():
            size, digest = expected.get(name, (None, None))
            if size != path.stat().st_size or digest != get_file_digest(path):
                foreign.append(path)
    return foreign, is_incomplete


def back_up_output(path: Path, results: Path) -> None:
    """Copy `path` to a free name under `results`/kept. Snakemake then deletes the original."""
    first = results / "kept" / path.relative_to(results)
    candidates = (first.with_stem(f"{first.stem}.{n}") if n > 1 else first for n in count(1))
    backup = next(p for p in candidates if not p.exists() or hash_output(p) == hash_output(path))
    if not backup.exists():
        with write_atomically(backup) as temporary_path:
            path.copy(temporary_path, follow_symlinks=not path.is_dir(), preserve_metadata=True)
    logger.warning(f"{path} is not as lexdiff wrote it, so it is moved to {backup}")
