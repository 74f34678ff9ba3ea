"""Unicode normalisation, shared by corpora, usages, vector files, stop lists and lemmas."""

import unicodedata

import regex

# Scripts with unmarked word boundaries. Korean has spaces, but none before its particles.
UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
)
INVISIBLE = r"\p{Default_Ignorable_Code_Point}"

# In a script without spaces, a zero-width space is the only explicit word boundary, so it stays.
_INVISIBLE_CHARACTER = regex.compile(rf"[{INVISIBLE}\p{{Cs}}](?<![{UNSPACED}]\u200b)")
# The soft hyphen, bidirectional controls, the word joiner, the byte order mark and surrogates
_FORMAT_CONTROL = regex.compile(r"[\xad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\p{Cs}]")
# Ligatures, the long s, presentation forms, and full-width and mathematical letters
_COMPATIBILITY_FORMS = regex.compile(
    r"[\u0132\u0133\u017f\ufb00-\ufdf9\ufe70-\ufefc\uff10-\uffdc\U0001d400-\U0001d7ff]+"
)
_ASCII_PUNCTUATION = {"\u2019": "'", "\u02bc": "'", "\u2010": "-", "\u2011": "-"}


def compose_text(text: str) -> str:
    """Return `text` in NFC without format controls. Joiners stay, for pretrained tokenisers."""
    return unicodedata.normalize("NFC", _FORMAT_CONTROL.sub("", text))


def normalize_text(text: str) -> str:
    """Return `text` in NFC, with plain letters, apostrophes and hyphens, and nothing invisible."""
    if text.isascii():
        return text
    text = _INVISIBLE_CHARACTER.sub("", text)
    text = _COMPATIBILITY_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    for character, replacement in _ASCII_PUNCTUATION.items():
        text = text.replace(character, replacement)
    return unicodedata.normalize("NFC", text)


def fold_case(text: str) -> str:
    """Return `text` normalised and in lower case. `str.casefold` would merge Maße and Masse."""
    return normalize_text(text).lower().replace("i\u0307", "i")  # Turkish İ


def map_dotless_i(text: str) -> str:
    """Return `text` normalised, with I lowercased to dotless i as in Turkish and Azerbaijani."""
    return normalize_text(text).replace("I", "ı")


def normalize_lemma(lemma: str) -> str:
    """Return `lemma` case-folded and single-spaced, so that `Bank` and `bank` share a data fold."""
    return " ".join(fold_case(lemma).split())
