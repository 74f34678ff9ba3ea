"""Tokenisers. No token spans a space, so `bulk` can tokenise a text by its distinct chunks."""

import html
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import regex

from lexdiff.text.normalization import compose_text, fold_case, map_dotless_i, normalize_text

# A model keeps the tokeniser version that it was trained with, as `spelling` in its card.
NORMALIZATION_VERSION = 2

WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*"
_TAG = r"<(?:url|user|smile|lolface|sadface|neutralface|heart|number|hashtag|allcaps|repeat|elong)>"
_EMOJI = r"\p{Extended_Pictographic}"
_URL = regex.compile(r"(?:https?://|\bwww\.)\S+", regex.IGNORECASE)
_HANDLE = regex.compile(r"@\w+")
_UNICODE_ESCAPE = regex.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_HTML_ENTITY = regex.compile(r"&#?\w+;")
_EYES = r"[8:=;]['`\-]?"
_MIRRORED_EYES = r"['`\-]?[8:=;]"

type Normalizer = Callable[[str], str]


@dataclass(frozen=True)
class Tokenizer:
    """Applies `normalize` to a text, and returns the matches of the regex `pattern`."""

    normalize: Normalizer
    pattern: str

    def __call__(self, text: str) -> list[str]:
        return self._compiled_pattern.findall(self.normalize(text), concurrent=False)

    @cached_property
    def _compiled_pattern(self) -> regex.Pattern[str]:
        return regex.compile(self.pattern)


def _unescape_tweet(tweet: str) -> str:
    r"""Decode `&amp;` and literal `\u2019`, which are common in tweet collections."""

    def decode_escape(match: regex.Match[str]) -> str:
        code_units = bytes.fromhex(match[0].replace("\\u", ""))
        return regex.sub(r"\s", " ", code_units.decode("utf-16-be", "replace"))

    # Decoded whitespace becomes a space, because an escaped newline must not end the line.
    tweet = _UNICODE_ESCAPE.sub(decode_escape, tweet)
    return _HTML_ENTITY.sub(lambda match: regex.sub(r"\s", " ", html.unescape(match[0])), tweet)


def _tag_tweet(tweet: str) -> str:
    return _HANDLE.sub(" <user> ", _URL.sub(" <url> ", _unescape_tweet(tweet)))


def _split_hashtag(match: regex.Match[str]) -> str:
    body = match[1]
    return " <hashtag> " + (body if body.isupper() else regex.sub(r"(?=\p{Lu})", " ", body))


_GLOVE_RULES: list[tuple[regex.Pattern[str], str | Callable[[regex.Match[str]], str]]] = [
    (_URL, " <url> "),
    (_HANDLE, " <user> "),
    # An emoticon must not touch a letter, or "said:" and "8pm" would match.
    (regex.compile(rf"{_EYES}[)dD]+(?!\w)|(?<!\w)[)dD]+{_MIRRORED_EYES}(?!\w)"), " <smile> "),
    (regex.compile(rf"{_EYES}[pP]+(?!\w)"), " <lolface> "),
    (regex.compile(rf"{_EYES}\(+"), " <sadface> "),
    (regex.compile(rf"{_EYES}[/|l*](?!\w)"), " <neutralface> "),
    (regex.compile(r"<3"), " <heart> "),
    (regex.compile(r"[-+]?[.\d]*\d[\d:,.]*"), " <number> "),
    (regex.compile(r"#(\S+)"), _split_hashtag),
    (regex.compile(r"[!?.]+([!?.])"), r"\1 <repeat> "),
    (regex.compile(r"(\p{L})\1{2,}\b"), r"\1 <elong> "),
    (regex.compile(r"\b\p{Lu}{2,}\b"), r"\g<0> <allcaps> "),
]


def _tag_glove_tweet(tweet: str) -> str:
    """Insert the tags that Stanford's Twitter GloVe vectors were trained with."""
    tweet = _unescape_tweet(tweet)
    for pattern, replacement in _GLOVE_RULES:
        tweet = pattern.sub(replacement, tweet)
    return tweet


def _build_tokenizers(normalize: Normalizer, lowercase: Normalizer) -> dict[str, Tokenizer]:
    tweet_token = f"{WORD}|{_TAG}|{_EMOJI}"
    return {
        "text": Tokenizer(lowercase, WORD),
        "turkish": Tokenizer(lambda text: lowercase(map_dotless_i(text)), WORD),
        "cased": Tokenizer(normalize, WORD),
        "tweet": Tokenizer(lambda text: lowercase(_tag_tweet(text)), tweet_token),
        "glove-tweet": Tokenizer(lambda text: lowercase(_tag_glove_tweet(text)), tweet_token),
        "whitespace": Tokenizer(normalize, r"\S+"),
    }


_to_nfc = partial(unicodedata.normalize, "NFC")
TOKENIZERS = _build_tokenizers(normalize_text, fold_case)
TOKENIZERS_BY_VERSION = {
    1: _build_tokenizers(_to_nfc, lambda text: _to_nfc(text).lower()),
    NORMALIZATION_VERSION: TOKENIZERS,
}


def get_normalization_version(card: Mapping[str, Any]) -> int:
    """Return the tokeniser version in the model `card`. Version 1 did not record it."""
    return int(card.get("spelling", 1))


def _tokenize_treebank(text: str) -> list[str]:
    from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer  # slow to import

    sentences, tokenizer = PunktSentenceTokenizer().tokenize(text), NLTKWordTokenizer()
    return [word for sentence in sentences for word in tokenizer.tokenize(sentence)]


def get_tokenizer(name: str, version: int) -> Callable[[str], list[str]]:
    """Return `version` of the tokeniser `name`: one of TOKENIZERS, `treebank` or `treebank-lower`.

    The last two are NLTK's and keep punctuation, as the published checkpoints were trained.
    """
    if name in TOKENIZERS_BY_VERSION[version]:
        return TOKENIZERS_BY_VERSION[version][name]
    normalize = compose_text if version > 1 else str
    convert_case = str.lower if name == "treebank-lower" else str
    return lambda text: [convert_case(word) for word in _tokenize_treebank(normalize(text))]
