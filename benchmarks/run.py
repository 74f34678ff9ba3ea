"""Every costly step beside its peer, as Markdown tables. It needs a quiet machine with two cores.

python benchmarks/run.py MIRROR [SECTION...]
"""

import os

# Before NumPy loads. A forced kind of core would slow the peers.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each job would compile lexdiff anew

import argparse
import tempfile
from pathlib import Path

import change
import discovery
import ready
import search
import steps
import whole_runs
import word2vec
from inputs import Inputs

SECTIONS = [
    word2vec.measure_grid,
    word2vec.measure_untuned,
    word2vec.measure_threads,
    word2vec.measure_profile,
    steps.measure_text,
    steps.measure_scoring,
    steps.measure_ridge,
    steps.measure_recurrent,
    steps.measure_transformer,
    steps.measure_int8,
    ready.measure_ready,
    ready.measure_attribute,
    ready.measure_tune,
    search.measure_search,
    search.measure_search_speed,
    change.measure_change,
    change.measure_false_positives,
    discovery.measure_planted,
    discovery.measure_null_splits,
    discovery.measure_discovery,
    whole_runs.measure_commands,
    whole_runs.measure_training,
    whole_runs.measure_workflow,
    whole_runs.measure_scale,
    word2vec.measure_quality,
    word2vec.measure_thread_quality,
]

if __name__ == "__main__":
    names = {section.__name__.removeprefix("measure_"): section for section in SECTIONS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mirror", type=Path)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(names)}; by default all")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(names):
        parser.error(f"there is no section {unknown.pop()}")
    mirror = arguments.mirror.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LEXDIFF_MIRROR"] = str(mirror)
        inputs = Inputs(mirror, Path(scratch))
        for name in arguments.sections or names:
            print(f"\n## {name}\n", flush=True)
            names[name](inputs)
