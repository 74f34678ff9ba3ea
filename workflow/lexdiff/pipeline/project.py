"""What the rules ask of the config: the files behind a name."""

import ast
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from snakemake.io import ancient, is_flagged

from lexdiff.config.catalogue import load_catalogue
from lexdiff.config.data import Origin
from lexdiff.config.loading import Config, list_config_files
from lexdiff.config.models import (
    GRID_CELL_PATTERN,
    Pretrained,
    StoredEncoderConfig,
    Word2VecEncoderConfig,
    Word2VecRun,
    get_ready_base,
)
from lexdiff.config.tasks import Study
from lexdiff.config.types import validate_options
from lexdiff.data.datasets.layouts import add_label_files
from lexdiff.data.datasets.word_lists import parse_words, read_word_list
from lexdiff.environment import require_workflow_support
from lexdiff.errors import LexdiffError, exit_on_error
from lexdiff.io.code_hash import find_imports
from lexdiff.io.files import hash_json, to_file_name
from lexdiff.io.model_directories import read_card
from lexdiff.paths import (
    READY_MODELS,
    get_mirror,
    get_single_file,
    is_stream,
    match_paths,
    resolve_path,
)
from lexdiff.text.lemmas import parse_language_code
from lexdiff.text.stopwords import get_stopword_source, resolve_stop_list

MANUAL_SOURCE_DIRECTORY = Path("data/manual")


def look_up_name[Value](name: str, declared: Mapping[str, Value], kind: str) -> Value:
    """Return `declared[name]`, or exit with a message that lists the declared `kind`."""
    if name not in declared:
        sys.exit(f"error: {name} is not among the {kind}: {', '.join(declared)}")
    return declared[name]


def _find_local_modules(script: Path) -> list[Path]:
    """Return the local files that `script` imports, directly or indirectly."""
    paths = [script]
    for path in paths:
        with suppress(OSError, SyntaxError, ImportError):  # the job itself reports these
            for name in find_imports(ast.parse(path.read_bytes()), path.parent.name):
                for root in (Path(), script.parent, path.parent.parent):
                    stem = root.joinpath(*name.split("."))
                    files = Path(f"{stem}.py"), stem / "__init__.py", stem.parent / "__init__.py"
                    known = set(map(Path.resolve, paths))
                    paths += [p for p in files if p.is_file() and p.resolve() not in known]
    return paths[1:]


def _find_local_base(model_directory: Path) -> list[Path]:
    """Return the base model's directory, if `model_directory` is an adapter of a local one."""
    with suppress(LexdiffError):  # the job itself reports it
        card = read_card(model_directory)
        if card["kind"] == "adapted" and (base := resolve_path(card["settings"]["name"])).is_dir():
            return [base]
    return []


class Project:
    """A validated `config`, for the rules of Snakemake's `workflow`."""

    @classmethod
    def load(cls, workflow: Any, overrides: Mapping[str, Any]) -> Project:
        """Return the project of `workflow`, with `overrides` from --config or a module."""
        # As a module, the config files of this directory are another workflow's.
        is_module = workflow.modifier.skip_configfile
        files = [] if is_module else list_config_files(workflow.overwrite_configfiles)
        with exit_on_error():
            require_workflow_support()
            return cls(Config(files, overrides), workflow)

    def __init__(self, config: Config, workflow: Any) -> None:
        self.config, self.settings, self.workflow = config, config.settings, workflow
        self.results = Path(self.settings.results)
        self.logs = Path("logs", re.sub(r"[^\w/-]+", "-", self.results.as_posix()).strip("/"))
        self.sources = load_catalogue() | self.settings.sources
        self.mirror = get_mirror(self.settings.mirror)
        self.missing_files: dict[str, str] = {}  # an error message for each, by its hash
        self.get_study_words = cache(self._read_study_words)

    def get_declaration(self, section: str, name: str) -> Any:
        """Return the entry `name` of the config's `section`, such as `corpora`."""
        return look_up_name(name, dict(self.settings)[section], section)

    def _report_missing(self, message: str) -> list[str]:
        """Return an input that cannot be built, so that only the targets that need it stop."""
        self.missing_files[hash_json(message)] = message
        return [f"{self.results}/.missing/{hash_json(message)}"]

    def find_files(self, patterns: str | Sequence[str], *keys: str) -> list[str]:
        """Return the inputs that `patterns` names, which is the value at `keys` in the config.

        The user's files are `ancient`: their content decides a rerun, and never their timestamp.
        """
        inputs: list[str] = []
        for path in map(resolve_path, [patterns] if isinstance(patterns, str) else patterns):
            if path.resolve().is_relative_to(self.results.resolve()):
                path = self.results / path.resolve().relative_to(self.results.resolve())
            if any(rule.is_producer(str(path)) for rule in self.workflow.rules):
                inputs.append(str(path))
                continue
            try:
                if is_stream(path):
                    raise LexdiffError(f"{path}: the workflow cannot read a pipe, only files")
                inputs += [ancient(str(match)) for match in add_label_files(match_paths(path))]
            except LexdiffError as error:
                return self._report_missing(self.config.describe_problem(keys, str(error)))
        return inputs

    def find_source(self, name: str) -> list[str]:
        """Return the download of the source `name`, or the files that the user supplied for it."""
        if not (instructions := self.sources[name].bring):
            return [f"{self.results}/sources/{name}"]
        for root in (MANUAL_SOURCE_DIRECTORY, *map(resolve_path, filter(None, [self.mirror]))):
            if (root / name).is_dir():
                return self.find_files(str(root / name))
        directory = MANUAL_SOURCE_DIRECTORY / name
        return self._report_missing(
            f"{name} cannot be downloaded. {instructions}. Put it in {directory}/."
        )

    def find_origin(self, section: str, name: str) -> list[str]:
        """Return the files of the corpus, dataset or imported encoder `name` in `section`."""
        declaration: Origin | Pretrained = self.get_declaration(section, name)
        if isinstance(declaration, Pretrained):
            return [self.get_pretrained_path(declaration)]
        if declaration.source:
            return self.find_source(declaration.source)
        return self.find_files(declaration.path or (), section, name, "path")

    def get_stop_list(self, language: str = "en") -> str:
        """Return the configured stop list, or by default that of `language`."""
        return resolve_stop_list(self.settings.stopwords, language)

    def find_stop_list(self, language: str = "en") -> list[str]:
        """Return the files of `get_stop_list(language)`. A built-in one has none."""
        if (choice := self.get_stop_list(language)) in ("english", "none"):
            return []
        source = get_stopword_source(choice)
        return self.find_source(source) if source else self.find_files(choice, "stopwords")

    def get_pretrained_path(self, model: Pretrained) -> str:
        """Return the directory that the Hugging Face `model` is fetched into."""
        return f"{self.results}/pretrained/{model.directory_name}"

    def get_word2vec_run(self, wildcards: Any, **overrides: Any) -> Word2VecRun:
        """Return the config's word2vec settings, updated by `overrides` and then `wildcards`."""
        values = {key: value for key, value in wildcards.items() if key in Word2VecRun.model_fields}
        with exit_on_error():
            return validate_options(
                Word2VecRun, **dict(self.settings.word2vec) | overrides | values
            )

    def resolve_encoder(self, name: str, dataset: str = "") -> tuple[str, Any]:
        """Return the name and config of what the encoder `name` stands for on `dataset`."""
        if cell := GRID_CELL_PATTERN.fullmatch(name):
            with exit_on_error():
                return name, validate_options(
                    Word2VecEncoderConfig, kind="word2vec", **cell.groupdict()
                )
        if name in READY_MODELS:
            return name, StoredEncoderConfig(kind="model", path=str(READY_MODELS[name]))
        if (encoder := self.get_declaration("encoders", name)).kind != "by-dataset":
            return name, encoder
        return self.resolve_encoder(look_up_name(dataset, encoder.encoders, f"datasets of {name}"))

    def get_training_corpus(self, encoder: Any, dataset: str) -> str:
        """Return the corpus that `encoder` is trained on for `dataset`."""
        if corpus := encoder.corpus or self.get_declaration("datasets", dataset).corpus:
            return str(corpus)
        keys = ("datasets", dataset, "corpus")
        sys.exit(
            f"error: {self.config.describe_problem(keys, f'{encoder.kind} needs one to train on')}"
        )

    def find_model(self, name: str, seed: object, dataset: str = "", corpus: str = "") -> list[str]:
        """Return the model directory or Python file of the encoder `name`, then its dependencies.

        A trained one depends on `seed`, and on its own corpus, or `corpus`, or that of `dataset`.
        """
        name, encoder = self.resolve_encoder(name, dataset)
        if encoder.kind in ("model", "python"):
            paths = self.find_files(encoder.path, "encoders", name, "path")
            find = _find_local_modules if encoder.kind == "python" else _find_local_base
            dependencies = find(Path(paths[0])) if is_flagged(paths[0], "ancient") else []
            return paths + [ancient(str(path)) for path in dependencies]
        if not encoder.is_trained:
            return [f"{self.results}/encoders/{name}/imported"]
        corpus = encoder.corpus or corpus or self.get_training_corpus(encoder, dataset)
        if encoder.kind == "word2vec":
            cell = encoder.get_cell_name(self.settings.word2vec.model)
            return [f"{self.results}/word2vec/{corpus}/{cell}/seed{seed}"]
        return [f"{self.results}/encoders/{name}/{corpus}/seed{seed}"]

    def find_encoder_inputs(
        self, name: str, seed: object, dataset: str = "", corpus: str = "", language: str = "en"
    ) -> dict[str, list[str]]:
        """Return the named inputs that `open_encoder` takes. See `find_model` for the arguments."""
        uses_stopwords = self.resolve_encoder(name, dataset)[1].uses_stopwords
        return {
            "model": self.find_model(name, seed, dataset, corpus),
            # A rule fetches a ready model's base, since a cluster node may have no network.
            "base": [self.get_pretrained_path(get_ready_base(name))]
            if name in READY_MODELS
            else [],
            "stop_list": self.find_stop_list(language) if uses_stopwords else [],
        }

    def get_encoder_options(
        self, name: str, dataset: str = "", language: str = "en"
    ) -> dict[str, Any]:
        """Return the `options` that `open_encoder` takes for the encoder `name` on `dataset`."""
        encoder = self.resolve_encoder(name, dataset)[1]
        stopwords = self.get_stop_list(language) if encoder.uses_stopwords else "none"
        return {"stopwords": stopwords, **encoder.model_dump(include={"function", "options"})}

    def get_encoded_stem(self, dataset: str, encoder: str, seed: object) -> str:
        """Return the suffixless path of `dataset`'s vectors. An untrained `encoder` has seed 0."""
        seed = seed if self.resolve_encoder(encoder, dataset)[1].is_trained else 0
        return f"{self.results}/encoded/{dataset}/{encoder}/seed{seed}"

    def match_encoders(self, kind: str | None) -> str:
        """Return a wildcard constraint for trained encoders of `kind`; with None, imported ones."""
        names = (
            re.escape(name)
            for name, encoder in self.settings.encoders.items()
            if (encoder.kind if encoder.is_trained else None) == kind
            and (kind or isinstance(encoder, Origin | Pretrained))
        )
        return "|".join(names) or "(?!)"

    def get_study(self, name: str) -> Study:
        """Return the study of change `name`."""
        return look_up_name(name, self.settings.change, "studies")

    def get_study_language(self, name: str) -> str:
        """Return the validated language code of the study `name`."""
        study = self.get_study(name)
        with exit_on_error():
            try:
                return parse_language_code(study.language)
            except LexdiffError as error:
                keys = ("change", name, "language")
                raise LexdiffError(self.config.describe_problem(keys, str(error))) from None

    def _read_study_words(self, name: str) -> dict[str, str]:
        """Return the words of the study `name`, by their names in paths."""
        with exit_on_error():
            if isinstance(words := self.get_study(name).words, str):
                words = read_word_list(get_single_file([words]))
            if not (parsed_words := parse_words(words or (), self.get_study_language(name))):
                raise LexdiffError(
                    self.config.describe_problem(("change", name, "words"), "there are none")
                )
        return {to_file_name(word.label): word.entry for word in parsed_words}
