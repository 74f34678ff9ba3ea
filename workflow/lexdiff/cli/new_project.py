"""`lexdiff init`: write a project's config and its .gitignore."""

import json
from collections.abc import Sequence
from pathlib import Path

from lexdiff.config.loading import DEFAULT_CONFIG, LOCAL_CONFIG
from lexdiff.config.schema import DEFAULT_STORE
from lexdiff.errors import LexdiffError
from lexdiff.io.files import read_text, write_atomically
from lexdiff.paths import expand_paths
from lexdiff.pipeline.store import DOWNLOAD_STORE
from lexdiff.progress import logger

GENERATED_DIRECTORIES = (
    ".snakemake",
    "logs",
    "results",
    "data/cache",
    DEFAULT_STORE,
    DOWNLOAD_STORE,
)
OWN_DATA_CONFIG = """\
# `lexdiff run` builds these tables and results/report.html. After an edit, only what depends on
# it is rerun. A key that is left out has its default: see docs/configuration.md.
tables: [table1, table2, controls]
seeds: [0]            # with several, a cell is their mean
stopwords: english    # or german, none, a file

corpora:
  own: {{path: {corpus}, tokenizer: text}}   # or tweet, cased, whitespace
datasets:
  own: {{path: {pairs}, corpus: own, language: en, skip_bad_rows: false}}

word2vec: {{model: skipgram, epochs: 5, min_count: 5}}

# Table 1: the cosine's rho, over word2vec's dimensions and window
table1: {{datasets: [own], dimensions: [50, 100, 300], windows: [2, 5, 8]}}
# Table 2: encoders under cosine and ridge. Add lexdiff-en or lexdiff-large for a transformer.
table2: {{datasets: [own], encoders: [word2vec, cbow, glove-small]}}
"""


def _write_new_file(path: Path, text: str) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, "utf-8")


def create_project(corpus: Sequence[str] | None, pairs: str | None) -> None:
    """Write a config for the paths `corpus` and `pairs`, or without them the default config."""
    if LOCAL_CONFIG.exists():
        raise LexdiffError(f"{LOCAL_CONFIG} already exists")
    if corpus and pairs:
        expand_paths([*corpus, pairs])  # raises if one is missing
        values = {"corpus": corpus[0] if len(corpus) == 1 else corpus, "pairs": pairs}
        quoted = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
        text, hint = OWN_DATA_CONFIG.format(**quoted), "Next, run `lexdiff run`."
    elif corpus or pairs:
        raise LexdiffError("--corpus and --pairs must be set together")
    else:
        text, hint = read_text(DEFAULT_CONFIG), "Edit it, then run `lexdiff run table1`."
    _write_new_file(LOCAL_CONFIG, text)
    if not (ignore_file := Path(".gitignore")).exists():
        _write_new_file(ignore_file, "".join(f"/{name}/\n" for name in GENERATED_DIRECTORIES))
    logger.info(f"Wrote {LOCAL_CONFIG}. {hint}")
