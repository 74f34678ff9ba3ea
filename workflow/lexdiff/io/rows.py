"""Parse the rows and cells of an input file, reporting all invalid rows together."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from lexdiff.errors import raise_problems
from lexdiff.progress import logger

MAX_SUSPECT_FRACTION = 0.1

type RowCheck[Value] = Callable[[Value], str | None]  # returns the problem, if there is one


@dataclass(frozen=True)
class MemoryOrigin:
    """A table in memory with the row labels `index`. Its header is line 1, and row 0 is line 2."""

    name: str
    index: Sequence[object]

    def __str__(self) -> str:
        return self.name


type Origin = str | MemoryOrigin  # a string is a file's name


def locate_line(origin: Origin, line: int) -> str:
    """Return `line` of `origin` for a message: a file's line number, or else the row's index."""
    if isinstance(origin, str):
        return f"{origin}, line {line}"
    return f"{origin}, index {origin.index[line - 2]!r}" if line > 1 else origin.name


def parse_rows[Row, Value](
    origin: Origin,
    rows: Iterable[tuple[int, Row]],
    parse: Callable[[Row], Value],
    check: RowCheck[Value] | None = None,
    skip_bad_rows: bool = False,
) -> dict[int, Value]:
    """Return `parse(row)` by line number, for each `(line, row)` of `origin`.

    `parse` raises ValueError with the cause, or KeyError with a missing field. Published datasets
    have a few rows that fail `check`, so up to `MAX_SUSPECT_FRACTION` of them only cause a warning.
    With `skip_bad_rows`, rows that fail either are logged and dropped, unless none would remain.
    """
    values, problems, suspects = {}, {}, {}
    for line, row in rows:
        try:
            values[line] = parse(row)
        except KeyError as error:
            problems[line] = f"the field {error} is missing"
        except (ValueError, TypeError) as error:
            problems[line] = str(error)
        except RecursionError:
            problems[line] = "nested too deeply"
        else:
            if check and (cause := check(values[line])):
                suspects[line] = cause
    if skip_bad_rows or len(suspects) > MAX_SUSPECT_FRACTION * len(values):
        problems |= suspects
    elif suspects:
        line, cause = min(suspects.items())
        total = f" ({len(suspects)} such rows)" if len(suspects) > 1 else ""
        logger.warning(f"{locate_line(origin, line)}: {cause.partition('. Offsets')[0]}{total}")
    messages = [f"{locate_line(origin, line)}: {cause}" for line, cause in sorted(problems.items())]
    valid_values = {line: value for line, value in values.items() if line not in problems}
    if not (skip_bad_rows and valid_values):
        raise_problems(messages)
    for message in messages:
        logger.warning(f"Skipped {message}")
    return valid_values


def split_fields(line: str, field_count: int) -> list[str]:
    """Split `line` at tabs into exactly `field_count` fields, ignoring trailing tabs."""
    if len(fields := line.rstrip("\t").split("\t")) != field_count:
        raise ValueError(f"expected {field_count} tab-separated fields, got {len(fields)}")
    return fields


def parse_number(text: str, name: str) -> float:
    """Parse the field `name`, whose `text` has a decimal point or comma. `1,234` is rejected."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"{name} {text!r} is ambiguous: use a decimal point and no digit grouping")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or "_" in text:
        raise ValueError(f"{name} {text!r} is not a number")
    return value


def parse_integer(text: str, name: str) -> int:
    """Parse the field `name` as an integer. `text` may have a zero fraction, as in `3.0`."""
    if not re.fullmatch(r"\s*-?\d+([.,]00?)?\s*", text):
        raise ValueError(f"{name} {text!r} is not an integer")
    return int(parse_number(text, name))
