"""The memory and time that a job is expected to take, from the size of its corpus and model."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lexdiff.config.models import Word2VecRun
from lexdiff.paths import expand_paths
from lexdiff.pipeline.project import Project, look_up_name

BYTES_PER_TOKEN = 6
TOKENS_PER_SHARD = 50_000_000
COMPRESSED_PATTERN = re.compile(r"\.(gz|tgz|bz2|xz|zst|zip|parquet)$")


class Cost(NamedTuple):
    """A job's expected cost. The default is that of a small one."""

    memory_mb: float = 2500
    seconds: float = 2  # on one core
    download_mb: float = 0


def build_resources(cost: Cost | Callable[[Any], Cost]) -> dict[str, Callable[..., int]]:
    """Return a rule's `resources` for `cost`, which may be a function of the wildcards.

    The run time has a wide margin, and it and the memory grow with each retry.
    """
    get_cost = cost if callable(cost) else lambda _: cost
    return {
        "mem_mb": lambda w, attempt: round(get_cost(w).memory_mb * attempt),
        "runtime": lambda w, attempt: round((20 + get_cost(w).seconds / 12) * attempt),
        "expected_s": lambda w: round(get_cost(w).seconds),
        "download_mb": lambda w: round(get_cost(w).download_mb),
    }


class CostModel:
    """Estimates the costs of `project`'s jobs."""

    def __init__(self, project: Project) -> None:
        self.project, self.estimate_tokens = project, cache(self._estimate_tokens)

    def _estimate_tokens(self, corpus: str) -> int:
        source = self.project.sources.get(self.project.get_declaration("corpora", corpus).source)
        if source and source.tokens:
            return source.tokens
        if source and not source.bring:
            sizes = {file.path: file.bytes or 0 for file in source.files}
        else:
            paths = (p for p in self.project.find_origin("corpora", corpus) if Path(p).exists())
            sizes = {str(path): path.stat().st_size for path in expand_paths(paths)}
        text_sizes = (
            size * (3 if COMPRESSED_PATTERN.search(p) else 1) for p, size in sizes.items()
        )
        return sum(text_sizes) // BYTES_PER_TOKEN

    def _estimate_vocabulary(self, corpus: str, min_count: int) -> float:
        """Heaps' law, fitted to Wikipedia with a margin."""
        return float(3.5 * self.estimate_tokens(corpus) ** 0.66 / min_count**0.5)

    def count_shards(self, corpus: str) -> int:
        """Return the number of jobs that tokenise `corpus`."""
        configured = self.project.get_declaration("corpora", corpus).shards
        return int(configured or min(64, self.estimate_tokens(corpus) // TOKENS_PER_SHARD + 1))

    def estimate_download(self, wildcards: Any) -> Cost:
        """Return the cost of fetching `wildcards.source`."""
        source = look_up_name(wildcards.source, self.project.sources, "sources")
        megabytes = sum(file.bytes or 1.7e9 for file in source.files) / 1e6
        return Cost(500, 1 + megabytes / 20, 0 if source.find_installed_copy() else megabytes)

    def estimate_tokenizing(self, wildcards: Any) -> Cost:
        """Return the cost of a shard of `wildcards.corpus`, decompression and parsing included."""
        tokens, shards = self.estimate_tokens(wildcards.corpus), self.count_shards(wildcards.corpus)
        return Cost(2500 + min(2000, tokens / 5e5), 2 + tokens / shards / 1e6)

    def estimate_word2vec(self, corpus: str, run: Word2VecRun) -> Cost:
        """Return the cost of training `run` on `corpus`."""
        is_gensim = run.engine == "gensim"
        work = run.epochs * (100 + run.dimensions) * (3 + run.window) * (run.negative + 1)
        word_bytes = (200 + 8 * run.dimensions) * (1 + is_gensim)
        matrix_mb = self._estimate_vocabulary(corpus, run.min_count) * word_bytes / 1e6
        thread_mb = (run.threads > 1) * run.threads * run.dimensions * 0.8
        seconds = 3 + self.estimate_tokens(corpus) * work * 12**is_gensim / 4e10
        return Cost(1500 + thread_mb + matrix_mb, seconds)

    def estimate_counting(self, wildcards: Any) -> Cost:
        """Return the cost of counting `wildcards.corpus` within `wildcards.window`."""
        return Cost(3000, 3 + self.estimate_tokens(wildcards.corpus) * int(wildcards.window) / 1e7)

    def estimate_glove(self, wildcards: Any) -> Cost:
        """Return the cost of training `wildcards.encoder` on `wildcards.corpus`."""
        glove = self.project.get_declaration("encoders", wildcards.encoder)
        work = (
            self.estimate_tokens(wildcards.corpus) * glove.window * glove.epochs * glove.dimensions
        )
        word_count = self._estimate_vocabulary(wildcards.corpus, glove.min_count)
        return Cost(1500 + word_count * glove.bytes_per_word / 1e6, work / 6e9)

    def estimate_recurrent(self, wildcards: Any) -> Cost:
        """Return the cost of training `wildcards.encoder`."""
        model = self.project.get_declaration("encoders", wildcards.encoder)
        return Cost(
            5000 + 24 * model.weights / 1e6, 10 + model.tokens * model.dense_weights / 1.5e10
        )

    def estimate_discovery(self, wildcards: Any) -> Cost:
        """Return the cost of the study `wildcards.study`, which has no words."""
        study = self.project.get_study(wildcards.study)
        token_count = sum(map(self.estimate_tokens, study.corpora.values()))
        return Cost(4000 + token_count / 1e5, 30 + 3 * study.top + token_count / 4e5)
