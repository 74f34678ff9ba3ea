"""Tokenises usages into the windows of subwords that a transformer reads around each target."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import regex

from lexdiff.data.datasets.usages import Usage
from lexdiff.errors import LexdiffError
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats
from lexdiff.text.lemmas import list_english_forms
from lexdiff.text.normalization import compose_text, fold_case, normalize_lemma

WHITESPACE_MARKERS = "▁Ġ "  # a subword of only these characters belongs to no word
MAX_SUBWORD_CHARACTERS = 20  # bounds the text around the target that is tokenised
MIN_LEMMA_SIMILARITY = 0.5  # `SequenceMatcher.ratio` of a form and its lemma
ALPHABETIC_PHRASE = regex.compile(r"[\p{L}\p{M}]+(?:[ '-][\p{L}\p{M}]+)*")


class SubwordWindow(NamedTuple):
    """A transformer's input for one usage. The target is `ids[target_start:target_end]`."""

    ids: list[int]
    target_start: int
    target_end: int
    is_known: bool = True  # if False, the target's states carry no information about the usage


def substitute_lemma(usage: Usage) -> Usage:
    """Return `usage` with its target replaced by its lemma, so that inflection has no effect.

    Any target that is spelt much like the lemma counts as a form of it. A lemma that is only a
    label, such as `bank2` or `finance`, leaves `usage` unchanged.
    """
    lemma, word = normalize_lemma(usage.lemma.replace("_", " ")), fold_case(usage.target)
    is_form = (
        word in list_english_forms(lemma)
        or SequenceMatcher(None, word, lemma).ratio() >= MIN_LEMMA_SIMILARITY
    )
    has_same_word_count = len(regex.split("[ -]", word)) == len(regex.split("[ -]", lemma))
    if word == lemma or not (
        is_form and has_same_word_count and ALPHABETIC_PHRASE.fullmatch(lemma)
    ):
        return usage
    if fold_case(stem := usage.target[: len(lemma)]) == lemma:
        lemma = stem  # preserves the original capitalisation
    elif usage.target[0].isupper():
        lemma = lemma.capitalize()
    return usage._replace(text=usage.before + lemma + usage.after, end=usage.start + len(lemma))


@dataclass(frozen=True)
class WindowBuilder:
    """Builds windows for one model. The fields after `tokenizer` are stored in `windows.json`."""

    tokenizer: Any  # a `tokenizers.Tokenizer`
    context: int  # the maximum number of subwords, without special tokens
    unknown: int | None  # the id of the unknown token
    is_causal: bool
    embedding_count: int
    as_lemma: bool = False  # whether `substitute_lemma` is applied

    def build_windows(self, usages: Sequence[Usage]) -> list[SubwordWindow]:
        """Return a window for each of `usages`, with the model's special tokens around it."""
        if self.as_lemma:
            usages = list(map(substitute_lemma, usages))
        windows = self._tokenize_usages(usages, separator="")
        # An emoji that is adjacent to the target can merge with it into one unknown subword.
        unknown_indices = [index for index, window in enumerate(windows) if not window.is_known]
        retried = self._tokenize_usages([usages[i] for i in unknown_indices], separator=" ")
        for index, window in zip(unknown_indices, retried, strict=True):
            windows[index] = window
        return windows

    def _tokenize_usages(self, usages: Sequence[Usage], separator: str) -> list[SubwordWindow]:
        """Return the windows of `usages`, with `separator` on both sides of each target."""
        max_characters = MAX_SUBWORD_CHARACTERS * self.context
        texts, spans = [], []
        for usage in usages:
            # The leading space gives the first word the same subwords as at any other position.
            before = " " + compose_text(usage.before[-max_characters:] + separator).lstrip()
            target = compose_text(usage.target)
            texts.append(before + target + separator + compose_text(usage.after[:max_characters]))
            spans.append((len(before), len(before) + len(target)))
        return list(
            map(self._crop_encoding, self.tokenizer.encode_batch(texts), spans, strict=True)
        )

    def _crop_encoding(self, encoding: Any, span: tuple[int, int]) -> SubwordWindow:
        """Return the window of `encoding` that is centred on the character `span`."""
        ids, tokens = encoding.ids, encoding.tokens
        target_indices = [
            index
            for index, (start, end) in enumerate(encoding.offsets)
            if start < span[1] and end > span[0] and tokens[index].strip(WHITESPACE_MARKERS)
        ]
        if not target_indices:
            return SubwordWindow(ids[: self.context] or [0], 0, 1, is_known=False)
        # Special tokens have no sequence id. The window keeps them, and `ids[left:right]`.
        text = [i for i, sequence_id in enumerate(encoding.sequence_ids) if sequence_id is not None]
        text_start, text_end = text[0], text[-1] + 1
        centered_left = (target_indices[0] + target_indices[-1] + 1 - self.context) // 2
        left = max(text_start, min(centered_left, text_end - self.context))
        right = min(text_end, left + self.context)
        window_ids = ids[:text_start] + ids[left:right] + ids[text_end:]
        if (token_id := max(window_ids)) >= self.embedding_count:
            raise LexdiffError(
                f"The model has no embedding for its token {tokens[ids.index(token_id)]!r}: the id "
                f"is {token_id}, and there are {self.embedding_count}. Resize its embeddings."
            )
        start, end = max(target_indices[0], left), min(target_indices[-1] + 1, right)
        is_known = any(ids[index] != self.unknown for index in target_indices)
        if self.is_causal:
            is_known &= any(token.strip(WHITESPACE_MARKERS) for token in tokens[left:start])
        dropped_count = left - text_start
        return SubwordWindow(window_ids, start - dropped_count, end - dropped_count, is_known)

    def zero_unknown_rows(self, vectors: Floats, windows: Sequence[SubwordWindow]) -> Floats:
        """Zero the rows of `vectors` whose target in `windows` is unknown, and return `vectors`."""
        vectors[[index for index, window in enumerate(windows) if not window.is_known]] = 0
        if self.is_causal:
            logger.warning(
                "this is a causal model, which reads only what comes before the target. "
                "A usage that starts with its target is unknown to it."
            )
        return vectors
