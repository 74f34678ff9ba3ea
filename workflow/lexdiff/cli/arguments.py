"""Command-line arguments, declared directly or derived from the option models in `config`."""

import csv
from argparse import Namespace
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from lexdiff.config.types import Section


class Argument:
    """The `flags` and keyword `settings` of one `ArgumentParser.add_argument` call."""

    def __init__(self, *flags: str, **settings: Any) -> None:
        self.flags, self.settings = flags, settings


def parse_path(text: str) -> Path:
    """Return `text` as a path, with `~` expanded."""
    return Path(text).expanduser()


def parse_integers(text: str) -> list[int]:
    """Return the comma-separated integers in `text`."""
    return [int(item) for item in text.split(",")]


def parse_names(text: str) -> list[str]:
    """Return the comma-separated names in `text`. One that holds a comma is quoted, as in CSV."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True))]


def _derive_argument(name: str, field: FieldInfo) -> Argument:
    flag, description = f"--{name.replace('_', '-')}", str(field.description).replace("%", "%%")
    value_type: Any = field.annotation
    if value_type is bool:
        return Argument(flag, action="store_true", help=description)
    if get_origin(value_type) is UnionType:
        (value_type,) = set(get_args(value_type)) - {NoneType}
    if field.default is not None:
        description += f" Default: {field.default}."
    if get_origin(value_type) is Literal:
        return Argument(flag, choices=get_args(value_type), default=field.default, help=description)
    parsers = {Path: parse_path, list[int]: parse_integers, list[str]: parse_names}
    parse_value = parsers.get(value_type, value_type)
    return Argument(flag, type=parse_value, default=field.default, help=description)


def derive_arguments(*sections: type[Section]) -> list[Argument]:
    """Return an `--option` for each field of `sections`, with its type, default and docstring."""
    fields = (item for section in sections for item in section.model_fields.items())
    return [_derive_argument(name, field) for name, field in fields]


def get_options(arguments: Namespace, *sections: type[Section]) -> dict[str, Any]:
    """Return the values in `arguments` of the fields of `sections`, by name."""
    return {name: vars(arguments)[name] for section in sections for name in section.model_fields}
