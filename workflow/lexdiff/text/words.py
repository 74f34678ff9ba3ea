"""Tokens for searching. A URL, a hyphenated compound and a negative contraction are one each."""

from functools import cache

import regex

from lexdiff.text.lemmas import CORPUS_TAG
from lexdiff.text.normalization import INVISIBLE, UNSPACED

_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_WORD = rf"{_LETTER}(?:[{INVISIBLE}]*[{_LETTER}\p{{M}}])*+"
_APOSTROPHE = r"(?:['’]|\\u2019)"  # collections of tweets often have the escape
# A country's domain counts unless it is also a common word after a missing space, as `it` is.
_DOMAINS = "com|org|net|edu|gov|info|(?-i:io|uk|de|fr|ru|nl|ch|eu|cn|jp|br|pl|fi|dk|cz|nz|ly|tv)"
_FRENCH_INVERSION = r"(?!(?:t-)?(?:ils?|elles?|on|je|tu|nous|vous|ce)(?![\w-]))"  # dit-il
_ADDRESS = (
    r"(?:[a-z]{3,5}://|www\.)[!-~]+|[a-z\d._+-]{0,64}@\w+(?:[.-]\w+)*"
    rf"|[a-z\d][a-z\d.-]{{0,64}}\.(?:[a-z]{{2,6}}/|(?:{_DOMAINS})\b)[!-~]*"
)
ELIDING_LANGUAGES, SUFFIXING_LANGUAGES = ("fr", "it", "ca"), ("tr", "az")  # l'eau; Ankara'da


@cache
def get_token_pattern(language: str) -> regex.Pattern[str]:
    """Return the pattern of a token in `language`, with the groups `form` and `tag`.

    The group `run` is set for a stretch of a script without spaces, which may hold many words.
    """
    joiner = "[-‐‑⸗]" + _FRENCH_INVERSION * (language == "fr")
    if language not in (*ELIDING_LANGUAGES, *SUFFIXING_LANGUAGES):
        joiner += rf"|{_APOSTROPHE}(?!(?:s|d|m|ll|re|ve)\b)"
    clitic = "" if language in ELIDING_LANGUAGES else f"(?:{_APOSTROPHE}{_WORD})?"
    tag = rf"_(?P<tag>{CORPUS_TAG.pattern}|(?-i:[A-Z]{{2,5}}))(?![\w-])"
    return regex.compile(
        rf"(?V1i-f)(?=[a-z\d_+-]*+[.:@])(?P<form>{_ADDRESS})"
        rf"|(?P<form>#?{_WORD}(?:(?:{joiner}){_WORD})*){clitic}(?:{tag})?"
        rf"|(?P<form>(?P<run>[{UNSPACED}][{UNSPACED}\p{{M}}]*))|(?P<form>[^\s_{INVISIBLE}])"
    )
