"""Convert texts whose target is marked as `[[word]]` to usages, with a lemma."""

from collections.abc import Sequence

from lexdiff.config.options import INPUT_DEFAULTS
from lexdiff.data.datasets.targets import find_marked_span
from lexdiff.data.datasets.usages import Usage
from lexdiff.errors import LexdiffError
from lexdiff.text.lemmas import (
    list_english_forms,
    list_lemma_candidates,
    map_language_letters,
    parse_language_code,
)
from lexdiff.text.normalization import normalize_lemma


def to_usage(usage: Usage | str, language: str = INPUT_DEFAULTS.language) -> Usage:
    """Return `usage` validated. A marked string gets its target's lemma in `language`."""
    if isinstance(usage, Usage):
        if not 0 <= usage.start < usage.end <= len(usage.text):
            offsets = f"{usage.start}:{usage.end}"
            raise LexdiffError(f"The target span {offsets} is outside {usage.text!r}")
        return usage
    try:
        if not (span := find_marked_span(str(usage))):
            raise ValueError("no target is marked; mark exactly one, as [[word]]")
    except ValueError as error:
        raise LexdiffError(f"{usage!r}: {error}") from None
    text, start, end = span
    return Usage(text, start, end, list_lemma_candidates(text[start:end], language)[0])


def _find_shared_lemma(first: Sequence[str], second: Sequence[str]) -> str | None:
    """Return the first lemma that fits both targets, given each one's lemma candidates."""

    def is_compatible(lemma: str, candidates: Sequence[str]) -> bool:
        if lemma in candidates:
            return True
        return len(candidates) > 1 and candidates[-1] in list_english_forms(lemma, False)

    for lemma in (*first, *second):
        if is_compatible(lemma, first) and is_compatible(lemma, second):
            return lemma
    return None


def to_usage_pair(
    first: Usage | str, second: Usage | str, lemma: str | None, language: str
) -> tuple[Usage, Usage]:
    """Return `first` and `second` as usages of `lemma`, as in a row of a pairs file.

    Without `lemma`, marked strings get one that both targets are forms of in `language`, if any.
    """
    usages = to_usage(first, language), to_usage(second, language)
    if lemma is not None:
        lemma = normalize_lemma(map_language_letters(lemma, parse_language_code(language)))
    elif isinstance(first, str) or isinstance(second, str):
        candidates = (
            list_lemma_candidates(usage.target, language) if isinstance(raw, str) else [usage.lemma]
            for usage, raw in zip(usages, (first, second), strict=True)
        )
        lemma = _find_shared_lemma(*candidates)
    return (usages[0]._replace(lemma=lemma), usages[1]._replace(lemma=lemma)) if lemma else usages
