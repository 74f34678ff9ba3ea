"""Locate the target word of a sentence by marks, token index, offsets or lemma, and validate it."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache

import regex

from lexdiff.io.rows import parse_integer
from lexdiff.text.lemmas import (
    has_lemmatiser,
    lemmatize_word,
    list_english_forms,
    map_language_letters,
)
from lexdiff.text.normalization import INVISIBLE, UNSPACED, fold_case, normalize_lemma

MARKED_TARGET = re.compile(r"\[\[(.*?)\]\]", re.DOTALL)
TOKEN_PATTERN = regex.compile(
    rf"[\p{{L}}\p{{N}}](?:{INVISIBLE}*[\p{{L}}\p{{M}}\p{{N}}])*|[^\s{INVISIBLE}]"
)
UNSPACED_CHARACTER = regex.compile(f"[{UNSPACED}]")
HAN_CHARACTER = regex.compile(r"\p{Han}")
TWO_LETTERS = regex.compile(rf"(?![{UNSPACED}])[\p{{L}}\p{{M}}](?![{UNSPACED}])[\p{{L}}\p{{M}}]")

type Span = tuple[str, int, int]  # a text, and the start and end of its target
type Matches = list[tuple[int, int]]  # start and end offsets


def _validate_span(text: str, start: int, end: int) -> Span:
    name = f"the target span {start}:{end}"
    if not 0 <= start < end <= len(text):
        raise ValueError(f"{name} is outside its sentence of {len(text)} characters")
    if not text[start:end].strip():
        raise ValueError(f"{name} contains only white space")
    return text, start, end


def join_span(before: str, target: str, after: str) -> Span:
    """Return the span of `target` in `before + target + after`."""
    return _validate_span(before + target + after, len(before), len(before) + len(target))


def find_marked_span(text: str) -> Span | None:
    """Return `text` without its `[[target]]` marks and the target's offsets, if it has marks."""
    if "[[" not in text:
        return None
    if len(parts := MARKED_TARGET.split(text)) != 3:
        raise ValueError(f"{len(parts) // 2} targets are marked; mark exactly one, as [[word]]")
    return join_span(*parts)


def parse_token_span(text: str, index_field: str) -> Span:
    """Return the span of token number `index_field` (from 0) in the space-separated `text`."""
    tokens, index = text.split(" "), parse_integer(index_field, "the target index")
    if not 0 <= index < len(tokens):
        raise ValueError(f"the target index must be in 0..{len(tokens) - 1}, got {index}")
    start = sum(map(len, tokens[:index])) + index
    return _validate_span(text, start, start + len(tokens[index]))


def parse_offset_span(text: str, start_field: str, end_field: str, lemma: str) -> Span:
    """Return the span of `text` from the character offset `start_field` to `end_field`.

    Saving a file again can change its line endings or Unicode normal form, which shifts offsets.
    The first variant of `text` in which they delimit a form of `lemma` is therefore used.
    """
    start, end = parse_integer(start_field, "start"), parse_integer(end_field, "end")
    if fold_case(text[start:end]) != lemma and not (text.isascii() and "\r" not in text):
        unix_text = text.replace("\r\n", "\n")
        normal_forms = (unicodedata.normalize(form, unix_text) for form in ("NFC", "NFD"))
        for variant in (text, unix_text, *normal_forms):
            is_in_range = 0 <= start < end <= len(variant)
            has_prefix = is_in_range and normalize_lemma(variant[start:end])[:3] == lemma[:3]
            if has_prefix and not find_span_problem(variant, start, end, lemma, ""):
                return _validate_span(variant, start, end)
    return _validate_span(text, start, end)


@lru_cache(maxsize=10_000)
def split_lemma(lemma: str) -> list[str]:
    """Return the tokens of `lemma`. If it has no space, underscores separate its words."""
    return TOKEN_PATTERN.findall(lemma if " " in lemma else lemma.replace("_", " "))


def _match_tokens(text: str, words: list[str], is_form: Callable[[str, str], bool]) -> Matches:
    """Return the token sequences of `text` in which each token `is_form` of its one of `words`."""
    tokens = list(TOKEN_PATTERN.finditer(text.replace("\u02bc", "'")))
    return [
        (tokens[start].start(), tokens[start + len(words) - 1].end())
        for start in range(len(tokens) - len(words) + 1)
        if is_form(tokens[start][0], words[0])
        and all(is_form(tokens[start + i][0], words[i]) for i in range(1, len(words)))
    ]


def _iter_searches(text: str, lemma: str, pos: str, language: str) -> Iterator[Matches]:
    """Yield the matches of each search strategy for `lemma`, from the strictest to the loosest."""
    is_english, is_gradable = language in ("en", ""), pos in ("a", "r")
    # A German noun is capitalised, unless the whole text has been lowercased.
    needs_capital = (language, pos) == ("de", "n") and not text.islower() and " " not in lemma

    def is_listed_form(token: str, base: str) -> bool:
        if needs_capital and token.islower():
            return False
        forms = list_english_forms(base, is_gradable) if is_english else (base,)
        return fold_case(map_language_letters(token, language)) in forms

    def is_form_of_last_word(token: str, base: str) -> bool:
        """Allow only the last word of a phrase to be inflected."""
        return is_listed_form(token, base) if base == words[-1] else fold_case(token) == base

    def is_any_form(token: str, base: str) -> bool:
        if needs_capital and token.islower():
            return False
        mapped = map_language_letters(token, language)
        return is_listed_form(token, base) or base.casefold() in lemmatize_word(mapped, language)

    if not (words := split_lemma(lemma)):
        return
    if UNSPACED_CHARACTER.search(lemma):
        spellings = {re.escape(unicodedata.normalize(form, lemma)) for form in ("NFC", "NFD")}
        yield _match_tokens(text, words, is_listed_form)
        yield [match.span() for match in re.finditer("|".join(spellings), text, re.IGNORECASE)]
        return
    if is_english:
        if len(words) > 1:
            yield _match_tokens(text, words, is_form_of_last_word)
        yield _match_tokens(text, words, is_listed_form)
    if language:
        yield _match_tokens(text, words, is_any_form)


def _find_forms(text: str, lemma: str, pos: str, language: str) -> Matches:
    return next(filter(None, _iter_searches(text, lemma, pos, language)), [])


def find_lemma_span(text: str, lemma: str, pos: str, language: str = "en") -> Span:
    """Return the span of the only form of `lemma` in `text`, or raise ValueError.

    `pos` may be empty. An empty `language` means English inflection rules without a lemmatiser.
    """
    if len(matches := _find_forms(text, lemma, pos, language)) == 1:
        return text, *matches[0]
    found = f"{len(matches)} words are forms" if matches else "no word is a form"
    suggest_language = not matches and has_lemmatiser(language)
    hint = f", or set `language` (now {language})" if suggest_language else ""
    raise ValueError(f"{found} of {lemma!r}; mark the target, as [[word]]{hint}")


def _is_other_word(text: str, start: int, end: int, lemma: str, language: str) -> bool:
    """Return whether there is evidence that `text[start:end]` is not a form of `lemma`."""
    word = fold_case(target := text[start:end])
    if UNSPACED_CHARACTER.match(lemma):
        is_truncated = lemma.startswith(word) and text.startswith(lemma, start)
        is_too_long = lemma in word and bool(HAN_CHARACTER.search(word.replace(lemma, "")))
        is_misplaced = lemma not in word and word[:1] != lemma[0] and lemma[0] in text
        return is_truncated or is_too_long or is_misplaced
    if lemma in word or word[:3] == lemma[:3]:
        return False
    matches = _find_forms(text, lemma, "", language)
    if not matches or any(left < end and right > start for left, right in matches):
        return False
    spellings = (target, word.capitalize())
    return not any(lemma.casefold() in lemmatize_word(form, language) for form in spellings)


def is_whole_word(text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]` splits no word, and has no white space at either end."""
    splits_word = any(offset and TWO_LETTERS.match(text, offset - 1) for offset in (start, end))
    return not splits_word and text[start:end] == text[start:end].strip()


def find_span_problem(text: str, start: int, end: int, lemma: str, language: str) -> str | None:
    """Return a message if `text[start:end]` splits a word or misses `lemma`, else None.

    This detects offsets that are off by one, or that count bytes or UTF-16 units.
    """
    target = text[start:end]
    if (word := fold_case(target)) == lemma or (lemma and word in list_english_forms(lemma)):
        return None
    if not is_whole_word(text, start, end):
        expected = "a word"
    elif _is_other_word(text, start, end, lemma, language):
        expected = repr(lemma)
    else:
        return None
    return (
        f"the target span {start}:{end} is {target!r}, not {expected}. "
        "Offsets count characters from 0, not bytes or UTF-16 units, and the end is exclusive"
    )
