"""The order of the groups, which decides what counts as gained and as lost."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

import pandas as pd

from lexdiff.errors import LexdiffError

MAX_GROUPS = 100
NUMERIC_DATE = re.compile(r"(\d\d?)[./-] ?(\d\d?)[./-] ?(\d\d|\d{4})(?:[ T,]+(\d.*))?")
MONTH_NAME = re.compile(r"(?i)(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
CENTURY = re.compile(r"(?i)(\d+)(?:st|nd|rd|th)[ -]c")
SHORT_DECADE = re.compile(r"'?\d0'?s")
YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
SortKey = tuple[float, ...]


class AmbiguousOrderError(LexdiffError):
    """The names of the groups allow more than one possible order."""


def _list_numbers(text: str) -> SortKey:
    return tuple(map(int, re.findall(r"\d+", text)))


def _read_numeric_dates(matches: Sequence[re.Match[str]]) -> list[list[SortKey]]:
    """Return the dates' sort keys under each order of day, month and year that fits them all."""
    readings: list[list[SortKey]] = []
    for layout in ("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"):
        with suppress(ValueError):
            dates = [datetime.strptime(" ".join(m.group(1, 2, 3)), layout) for m in matches]
            times = [pd.Timestamp(f"2000-01-01 {match[4] or ''}").value for match in matches]
            # The century of a two-digit year is unknown, so 99 may come before or after 20.
            for modulus in (10_000, 100) if "%y" in layout else (10_000,):
                rows = zip(dates, times, strict=True)
                readings.append([(d.year % modulus, d.month, d.day, time) for d, time in rows])
    return readings


def _compute_sort_key(name: str) -> tuple[SortKey, str]:
    """Return the value of `name`, which has digits, and the letters that the value leaves out."""
    with suppress(ValueError):
        return (float(name.replace("\N{MINUS SIGN}", "-")),), ""
    years, numbers = YEAR.findall(name), _list_numbers(name)
    if MONTH_NAME.search(name):
        with suppress(ValueError, OverflowError):
            date = pd.Timestamp(name if years else f"{name} 2000")
            return date.timetuple()[:6] if years else (), ""
    if century := CENTURY.search(name):
        numbers = (100 * int(century[1]) - 100,)
    if re.search(r"(?i)\bB\.?C\.?E?\b", name):
        numbers, years = tuple(-number for number in numbers), []
    return (*map(int, years[:1]), *numbers), "".join(filter(str.isalpha, name))


def _list_readings(groups: Sequence[str]) -> list[list[SortKey]]:
    """Return the sort keys of `groups` under each way to read them all. There may be none."""
    if matches := list(filter(None, map(NUMERIC_DATE.fullmatch, groups))):
        return _read_numeric_dates(matches) if len(matches) == len(groups) else []
    keys, letters = zip(*map(_compute_sort_key, groups), strict=True)
    if all(map(SHORT_DECADE.fullmatch, groups)):  # the 00s may come after the 90s
        return [list(keys), [((key[0] - 30) % 100,) for key in keys]]
    if not all(keys):
        return []
    # Within one year, only words tell pre-1900 from post-1900, or März 2020 from Mai 2020.
    years = [key[0] for key in keys]
    differs_by_words = len(set(zip(years, letters, strict=True))) > len(set(years))
    return [] if differs_by_words else [list(keys)]


def sort_groups(names: Iterable[str], origin: str) -> list[str]:
    """Return the distinct `names` by value if all have digits, and else by first appearance.

    Raises AmbiguousOrderError, which names `origin`, for dates such as 1/2/2020 and 2/1/2020.
    """
    groups = list(dict.fromkeys(names))
    if len(groups) < 2 or not all(map(_list_numbers, groups)):
        return groups
    readings = _list_readings(groups)
    orders = {tuple(sorted(range(len(groups)), key=keys.__getitem__)) for keys in readings}
    if len(orders) != 1:
        raise AmbiguousOrderError(
            f"{origin} has dates in an ambiguous order, such as {', '.join(groups[:3])}. "
            "Write them as YYYY-MM-DD, or list them in `order`."
        )
    return [groups[index] for index in orders.pop()]


def order_groups(
    names: Sequence[str],
    origin: str,
    order: Sequence[str] | None = None,
    indices: Iterable[object] = (),
) -> list[str]:
    """Validate and return the distinct groups among `names`, one for each usage of `origin`.

    They follow `order`, else the usages' `indices` if those tell them apart, else `sort_groups`.
    """
    groups = list(dict.fromkeys(names))
    if "" in groups:
        raise LexdiffError(f"{origin} is empty for usage {names.index('') + 1}, expected a group")
    if not 2 <= len(groups) <= MAX_GROUPS:
        raise LexdiffError(
            f"{origin} must hold 2 to {MAX_GROUPS} groups, got {len(groups)}: {groups[:10]}"
        )
    for name, count in Counter(map(str.casefold, groups)).items():
        if count > 1:
            raise LexdiffError(f"{origin} has the group {name} in {count} spellings, expected one")
    if order is not None:
        if sorted(order) != sorted(groups):
            raise LexdiffError(f"`order` must list each of {groups} once, got {list(order)}")
        return list(order)
    numbers = pd.to_numeric(pd.Series(list(indices), dtype=object), errors="coerce")
    first_indices = numbers.groupby(pd.Series(list(names))).min()
    if first_indices.nunique() == len(groups):
        return sorted(groups, key=first_indices.to_dict().__getitem__)
    return sort_groups(groups, origin)
