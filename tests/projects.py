"""Temporary workflow projects: create, configure and build one, and count its jobs."""

import hashlib
import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from samples import WORDS, generate_topic_text, generate_triple_rows, write_pairs, write_rows

ROOT = Path(__file__).parents[1]
PRESETS = ROOT / "workflow" / "presets"
BIN = Path(sys.executable).parent
SPLITS = ("train", "validation", "test")


@dataclass
class Project:
    directory: Path
    snakefile: Path = ROOT / "Snakefile"
    config: str = "config.yaml"

    def __truediv__(self, name):
        return self.directory / name

    def set_config(self, **values):
        """`word2vec__epochs=2` sets word2vec.epochs."""
        path = self / self.config
        config = yaml.safe_load(path.read_text()) if path.exists() else {}
        for keys, value in values.items():
            *parent_keys, last = keys.split("__")
            section = config
            for key in parent_keys:
                section = section.setdefault(key, {})
            section[last] = value
        self.directory.mkdir(parents=True, exist_ok=True)
        path.write_text(yaml.safe_dump(config, sort_keys=False))
        return self

    def run_command(self, *command, fails=False, **environment):
        result = subprocess.run(
            list(map(str, command)), cwd=self.directory, env=os.environ | environment, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            stdin=subprocess.DEVNULL, timeout=900,
        )  # fmt: skip
        assert bool(result.returncode) == fails, result.stdout[-5000:]
        for forbidden in ("Traceback", "nanobind: leaked"):
            assert forbidden not in result.stdout, result.stdout[-5000:]
        return result.stdout

    def run_snakemake(self, *arguments, cores=2, **options):
        return self.run_command(
            BIN / "snakemake",
            *arguments,
            "--cores",
            cores,
            "--snakefile",
            self.snakefile,
            **options,
        )

    def run_lexdiff(self, *arguments, **options):
        return self.run_command(BIN / "lexdiff", *arguments, **options)

    def count_jobs(self, *arguments, **options):
        """How many jobs of each rule ran. `trained` counts the models newly in the store."""
        models_before = self.list_stored_models()
        output = self.run_snakemake(*arguments, **options)
        stats = output.partition("Job stats:")[2].partition("\ntotal")[0]
        counts = {rule: int(n) for rule, n in re.findall(r"^(\w+) +(\d+)$", stats, re.MULTILINE)}
        return Counter(counts) + Counter(trained=len(self.list_stored_models() - models_before))

    def list_stored_models(self):
        """The record of each trained model in any store, with the time at which it was written."""
        records = self.directory.glob("**/*train_*/*/.records/result.json")
        return {(path, path.stat().st_mtime_ns) for path in records}

    def read_table(self, name):
        return pd.read_csv(self / f"results/{name}.csv")

    def hash_files(self, *patterns):
        paths = (path for pattern in patterns for path in self.directory.glob(pattern))
        return {
            str(path.relative_to(self.directory)): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in paths
            if path.is_file()
        }

    def start_process(self, *command):
        return subprocess.Popen(
            list(map(str, command)),
            cwd=self.directory,
            start_new_session=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def wait_for_file(self, process, pattern, size=0):
        deadline = time.monotonic() + 240
        while not any(path.stat().st_size >= size for path in self.directory.glob(pattern)):
            assert process.poll() is None, f"it ended before {pattern} appeared"
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def kill_process(self, process):
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def create_tiny_project(directory):
    project = Project(directory).set_config(
        tables=["table1", "table2", "attributes_table4"],
        corpora={"mine": {"path": "my texts"}},
        datasets={"own": {"path": "pairs.csv", "corpus": "mine"}},
        word2vec={"epochs": 3, "sample": 0},
        encoders={"word2vec": {"kind": "word2vec", "dimensions": 8, "window": 2}},
        table1={"datasets": ["own"], "dimensions": [8], "windows": [2, 3]},
        table2={"datasets": ["own"], "encoders": ["word2vec"]},
        attributes={
            "triples": {split: f"{split}.csv" for split in SPLITS},
            "glossary": "glossary.csv",
            "corpus": "mine",
            "word2vec": {"dimensions": 8, "sample": 0},
            "forest": {"trees": 5, "seeds": [0, 1]},
        },
    )
    (project / "my texts").mkdir()
    for seed in range(2):
        (project / f"my texts/{seed}.txt").write_text(generate_topic_text(200, seed))
    write_pairs(project / "pairs.csv")
    for number, split in enumerate(SPLITS):
        write_rows(project / f"{split}.csv", generate_triple_rows(number))
    write_rows(
        project / "glossary.csv",
        [["word", "definition"], *([w, f"near {WORDS[n ^ 1]}"] for n, w in enumerate(WORDS))],
    )
    return project


def declare_source(directory, **fields):
    """A `sources` entry for the files in a mirror's directory."""
    files = [
        {
            "path": str(path.relative_to(directory)),
            "bytes": path.stat().st_size,
            "checksum": f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}",
        }
        for path in sorted(directory.rglob("*"))
        if path.is_file()
    ]
    return {"files": files, "folder": directory.name, **fields}
