"""Bins documents into periods, by the year in a date or in a file name."""

import re

# A time of day with its fraction and zone, whose digits could be taken for a year
TIME = re.compile(r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[+-]\d\d:?\d\d)?")
# From 1000 to 2099, alone or as the start of YYYYMMDD or YYYYMMDDhhmmss
YEAR = re.compile(r"(?<!\d)(1\d{3}|20\d\d)(?:(?:0[1-9]|1[0-2])[0-3]\d(?:\d{6})?)?(?!\d)")
WHOLE_YEAR = re.compile(r"(\d{3,4})(?:[.,]0)?")


def list_date_years(date: str) -> list[int]:
    """Return the years in `date`, such as `1850`, `3 May 1850`, `1850-05-03` or `1850-1859`."""
    if match := WHOLE_YEAR.fullmatch(date):
        return [int(match[1])]
    return list(map(int, YEAR.findall(TIME.sub(" ", date))))


def list_path_years(path: str) -> list[int]:
    """Return the years in the last component of `path` that has any."""
    years = (list(map(int, YEAR.findall(part))) for part in reversed(path.split("/")))
    return next(filter(None, years), [])


def name_period(years: list[int], period: int) -> str:
    """Return the bin of `period` years that holds `years`, such as `1880-1919`.

    Raises ValueError if `years` is empty or spans several bins.
    """
    starts = {year - year % period for year in years}
    if not starts:
        raise ValueError("has no four-digit year")
    if len(starts) > 1:
        raise ValueError(f"has the years {' and '.join(map(str, years))}, in different periods")
    (start,) = starts
    return f"{start}-{start + period - 1}" if period > 1 else str(start)
