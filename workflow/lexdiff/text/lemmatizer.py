"""Map a token to the lemmas that it can belong to, in one spelling for each language."""

import re
import unicodedata
from collections.abc import Container, Set
from functools import cache
from itertools import product

from lexdiff.text.lemmas import has_lemmatiser, list_english_forms, map_language_letters
from lexdiff.text.normalization import fold_case, normalize_text
from lexdiff.text.stopwords import ENGLISH_STOPWORDS

# Arabic and Hebrew vowel marks, the Arabic elongation, and a stress mark on a Cyrillic letter
OPTIONAL_MARKS = re.compile("[\u064b-\u0652\u0670\u0640\u05b0-\u05bc]|(?<=[\u0400-\u04ff])\u0301")
LETTER_VARIANTS = str.maketrans({"\u0364": "\u0308", "⸗": "-", "ٱ": "ا"})  # \u0364: a small e above
ENGLISH_SUFFIXES = ("s", "ed", "ing")
MAX_WORD_LENGTH = 50
MIN_SAMPLE_WORDS = 100
MIN_STOPWORD_SHARE = 0.15  # English has about 0.4, and related languages under 0.1
MIN_KNOWN_SHARE = 0.5


def normalize_spelling(word: str, language: str) -> str:
    """Return `word` without optional marks, and in lower case unless `language` is German."""
    if not word.isascii():
        word = unicodedata.normalize("NFC", normalize_text(word).translate(LETTER_VARIANTS))
        word = OPTIONAL_MARKS.sub("", word)
    if language == "de":
        return word.title() if word.isupper() else word
    word = fold_case(map_language_letters(word, language))
    return word.replace("ё", "е") if language == "ru" else word


def is_known_word(word: str, language: str) -> bool:
    """Return whether the dictionary of `language` has `word`."""
    from simplemma import is_known  # slow to import

    word = normalize_spelling(word, language)
    return bool(word) and has_lemmatiser(language) and is_known(word, language)


def is_other_language(words: list[str], language: str) -> bool:
    """Return whether the running text `words` is clearly not in `language`."""
    if len(words) < MIN_SAMPLE_WORDS or not has_lemmatiser(language):
        return False
    if language == "en":  # its dictionary has too many foreign words
        return sum(w.lower() in ENGLISH_STOPWORDS for w in words) < MIN_STOPWORD_SHARE * len(words)
    return sum(is_known_word(word, language) for word in words) < MIN_KNOWN_SHARE * len(words)


@cache
def _load_english_readings() -> dict[str, dict[str, tuple[str, ...]]]:
    """Return LemmInflect's lexicon: each word's ranked lemmas, by part of speech."""
    from lemminflect import config  # slow to import
    from lemminflect.codecs.LemmaLUCodec import LemmaLUCodec

    return dict(LemmaLUCodec.load(config.lemma_lu_fn))


@cache
def _load_english_lexicon() -> dict[str, list[str]]:
    """Return each known word's lemmas: every reading in LemmInflect's lexicon, else simplemma's."""
    from simplemma.strategies import DefaultDictionaryFactory  # slow to import

    dictionary = DefaultDictionaryFactory().get_dictionary("en")
    lexicon = {word: [lemma.lower()] for word, lemma in dictionary.items()}
    for word, readings in _load_english_readings().items():
        preferred, lexicon[word] = lexicon.get(word, ()), []
        for pos, ranked in readings.items():
            if word in ranked:  # "saw" is usually a form of "see", but "feed" hardly ever of "fee"
                ranked = ranked[: ranked.index(word)]
            elif pos in ("ADJ", "ADV") and word in readings.get("NOUN", ()):  # such as "number"
                ranked = tuple(lemma for lemma in ranked if lemma in preferred)
            lexicon[word] += ranked
    return lexicon


def lemmatize_token(word: str, language: str, vocabulary: Container[str] = ()) -> list[str]:
    """Return the lemmas of `word`, perhaps except itself. All are as from `normalize_spelling`.

    An unknown English word is only tried as a form of the lemmas in `vocabulary`.
    """
    from simplemma import lemmatize  # slow to import

    if not (0 < len(word) <= MAX_WORD_LENGTH and has_lemmatiser(language)):
        return []
    if language != "en":
        return [normalize_spelling(lemmatize(word, language), language)]
    if (lemmas := _load_english_lexicon().get(word)) is not None:
        return lemmas
    # A word that is too new for the lexicon is regular.
    sizes = range(1, min(5, len(word) - 2)) if word.endswith(ENGLISH_SUFFIXES) else ()
    stems = (word[:-size] + ending for size in sizes for ending in ("", "e", "y"))
    return [
        stem for stem in stems if stem in vocabulary and word in list_english_forms(stem, False)
    ]


def list_english_candidates(lemmas: Set[str]) -> set[str]:
    """Return a superset of the words that `lemmatize_token` maps to `lemmas`, as a prefilter."""
    known = (
        word for word, bases in _load_english_lexicon().items() if not lemmas.isdisjoint(bases)
    )
    return {*known, *(form for lemma in lemmas for form in list_english_forms(lemma, False))}


def list_citation_forms(lemma: str, language: str) -> set[str]:
    """Return the user's `lemma` in each spelling that the lemmatiser may give it."""
    word = normalize_spelling(lemma, language)
    if language not in ("de", "tr"):
        return {word}
    (base,) = lemmatize_token(word, language) or [word]
    if language == "tr":  # the lemma of a verb is its stem
        return {word, base} if word in (f"{base}mak", f"{base}mek") else {word}
    # A word in lower case stands for a noun, unless it is a lemma as it is.
    is_lemma = base == word and is_known_word(word, language)
    forms = {word} if is_lemma else {word, word[:1].upper() + word[1:]}
    # Fluss is also Fluß, but Masse is not Maße.
    for form, (old, new) in product(list(forms), (("ss", "ß"), ("ß", "ss"))):
        variant = form.replace(old, new)
        if lemmatize_token(variant, language) in (lemmatize_token(form, language), [variant]):
            forms.add(variant)
    return forms


@cache
def _list_english_nouns() -> frozenset[str]:
    """Return the nouns that have a plural in LemmInflect's lexicon, such as `evening`."""
    entries = _load_english_readings().items()
    return frozenset(
        noun for word, readings in entries for noun in readings.get("NOUN", ()) if noun != word
    )


def select_lemma(form: str, language: str) -> str:
    """Return one lemma for `form`. An English noun is its own, so `housing` is not `house`."""
    word = normalize_spelling(form, language)
    if language == "en" and not word.endswith("s") and word in _list_english_nouns():
        return word
    return next(iter(lemmatize_token(word, language)), word)
