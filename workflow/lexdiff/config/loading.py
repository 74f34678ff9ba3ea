"""Read, merge and validate config files. Error messages name the file and the line."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from lexdiff.config.catalogue import load_catalogue
from lexdiff.config.schema import Settings
from lexdiff.config.validation import Keys, find_problems
from lexdiff.errors import LexdiffError, raise_problems
from lexdiff.io.files import read_text
from lexdiff.paths import BUNDLE

DEFAULT_CONFIG = BUNDLE / "config.yaml"
LOCAL_CONFIG = Path("config.yaml")
ORIGIN_KEYS = {"source", "path", "kind"}
DECLARATION_SECTIONS = ("corpora", "datasets", "encoders")
REMOVED_KEYS = re.compile(
    r".*\.combiner|usim_best\.(members|combine|compare|scale)"
    r"|ready\.(adapter|context|as_lemma|without_\w+|scale|senses)(\..*)?"
)
REMOVED_EVIDENCE = ("vectors", "corpus", "question", "entailment", "gaps")
REMOVED_MESSAGE = "this is no longer supported. See CHANGELOG.md for the upgrade step."
MAX_VALUES, MAX_DEPTH = 100_000, 50  # YAML aliases can expand a short file to billions of values


def list_config_files(extra_files: Sequence[str | Path] = ()) -> list[Path]:
    """Return the working directory's config, if it has one, followed by `extra_files`."""
    return [*([LOCAL_CONFIG] if LOCAL_CONFIG.exists() else []), *map(Path, extra_files)]


def _validate_yaml_size(root: yaml.Node | None, path: Path) -> None:
    queue = [(root, 0)] if root else []
    for node, depth in queue:
        if len(queue) > MAX_VALUES or depth > MAX_DEPTH:
            raise LexdiffError(
                f"{path}, line {node.start_mark.line + 1}: with its aliases expanded, the config "
                f"has over {MAX_VALUES:,} values, or over {MAX_DEPTH} levels"
            )
        if not isinstance(node, yaml.ScalarNode):
            children = (item[1] if isinstance(item, tuple) else item for item in node.value)
            queue += [(child, depth + 1) for child in children]


def _iter_key_lines(node: yaml.Node | None, parent_keys: Keys = ()) -> Iterator[tuple[Keys, int]]:
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            keys = (*parent_keys, str(key.value))
            yield keys, key.start_mark.line + 1
            yield from _iter_key_lines(value, keys)


def _parse_yaml(path: Path) -> tuple[object, dict[Keys, int]]:
    """Return the document in `path`, and the line number of each key."""
    loader = yaml.SafeLoader(read_text(path))
    root = loader.get_single_node()
    _validate_yaml_size(root, path)
    lines: dict[Keys, int] = {}
    for keys, line in _iter_key_lines(root):
        if keys in lines:
            raise LexdiffError(f"{path}, line {line}: {keys[-1]} is also set on line {lines[keys]}")
        lines[keys] = line
    return loader.construct_document(root) if root else None, lines


def _merge_values(
    base: Mapping[str, Any], overrides: Mapping[str, Any], section: str = ""
) -> dict[str, Any]:
    """Merge mappings recursively. Lists, and declarations with a new origin, are replaced."""
    merged = {**base, **overrides}
    for key, new in overrides.items():
        old = base.get(key)
        if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
            continue
        has_new_origin = any(new[name] != old.get(name) for name in ORIGIN_KEYS & new.keys())
        if section in DECLARATION_SECTIONS and has_new_origin:
            continue
        is_option = "options" in (key, section)  # passed to the user's function unchanged
        if not is_option and new.get("name", old.get("name")) != old.get("name"):
            old = {**old, "revision": None}  # the commit belongs to the previous model
        merged[key] = _merge_values(old, new, "options" if is_option else key)
    return merged


def _suggest_key(unknown_key: str | int) -> str:
    schema = Settings.model_json_schema()
    keys = {key for section in (schema, *schema["$defs"].values()) for key in section["properties"]}
    matches = difflib.get_close_matches(str(unknown_key).lower(), keys - {unknown_key}, 1)
    return f". Did you mean {matches[0]}?" if matches else ""


class Config:
    """The validated `settings`: the packaged defaults, then `files` in order, then `overrides`."""

    def __init__(
        self, files: Sequence[Path] = (), overrides: Mapping[str, Any] | None = None
    ) -> None:
        self._locations: dict[Keys, str] = {}
        values: dict[str, Any] = {}
        for path in (DEFAULT_CONFIG, *files):
            values = _merge_values(values, self._read_file(Path(path)))
        try:
            self.settings = Settings.model_validate(_merge_values(values, overrides or {}))
        except ValidationError as error:
            raise_problems(list(dict.fromkeys(map(self._describe_error, error.errors()))))
        problems = find_problems(self.settings, load_catalogue() | self.settings.sources)
        raise_problems([self.describe_problem(*problem) for problem in problems])

    def _read_file(self, path: Path) -> dict[str, Any]:
        try:
            values, lines = _parse_yaml(path)
        except RecursionError:
            raise LexdiffError(f"{path}: the config is nested too deeply") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise LexdiffError(f"{path}, line {line}: not YAML ({error.problem})") from None
        except yaml.YAMLError as error:
            raise LexdiffError(f"{path}, line 1: not YAML ({error})") from None
        if not isinstance(values, dict | None):
            raise LexdiffError(f"{path}, line 1: expected a mapping, got {type(values).__name__}")
        label = path.name if path.resolve() == Path(path.name).resolve() else path
        self._locations |= {keys: f"{label}, line {line}" for keys, line in lines.items()}
        return values or {}

    def describe_problem(self, keys: Keys, cause: str) -> str:
        """Return `cause`, prefixed with `keys` and the line that sets them or their parent."""
        locations = (self._locations.get(keys[:depth]) for depth in range(len(keys), 0, -1))
        location = next(filter(None, locations), "The config")
        return f"{location}: {'.'.join(map(str, keys))}: {cause}"

    def _describe_error(self, details: ErrorDetails) -> str:
        keys, value = details["loc"], details["input"]
        cause = details["msg"].removeprefix("Value error, ")
        if keys[0] == "encoders" and len(keys) > 2:
            keys = (*keys[:2], *keys[3:])  # drop the union tag that pydantic inserts
        if REMOVED_KEYS.fullmatch(".".join(map(str, keys))):
            keys, cause = keys[:2], REMOVED_MESSAGE
        elif "evidence" in keys and value in REMOVED_EVIDENCE:
            cause = REMOVED_MESSAGE
        elif details["type"] == "extra_forbidden":
            cause = f"unknown key{_suggest_key(keys[-1])}"
        elif not isinstance(value, dict):
            cause += f" (found {value!r})"
        return self.describe_problem(keys, cause)
