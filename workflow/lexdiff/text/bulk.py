"""Vectorised tokenisation of megabytes of text.

The text is split into chunks after each space, and Arrow deduplicates them. Only the distinct
chunks, about a tenth of the text, are tokenised; array indexing expands the result to the whole.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from lexdiff.stats.arrays import Flags, Integers, concatenate_ranges
from lexdiff.text.tokenizers import Tokenizer

LINE_END, DOCUMENT_END = "\n", "\f"
_SEPARATORS = [ord(separator) for separator in (" ", LINE_END, DOCUMENT_END)]
_SENTENCE_END = r"""(?:[^.]{2}\.|[!?])["'”’)\]]* $"""
_ABBREVIATION = r"^\(?(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Col|Lt|Capt|Rev|No|vs|cf)\. $"
_SENTENCE_START = r"""^ $|^["'“‘(\[]*\p{Lu}"""  # a second space or a capital letter


class Tokens(NamedTuple):
    """A tokenised text. `ids` index `words`, and each end is an exclusive offset into `ids`."""

    words: list[str]
    ids: Integers
    line_ends: Integers
    document_ends: Integers
    sentence_ends: Integers


def index_strings(strings: pa.Array) -> tuple[pa.Array, Integers]:
    """Return the distinct `strings` in order of appearance, and each string's index among them."""
    encoded = strings.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def split_chunks(text: str) -> pa.Array:
    """Split `text` after each space, LINE_END and DOCUMENT_END. The chunks share one buffer."""
    data = np.frombuffer(b" %b " % text.encode(errors="replace"), np.uint8)
    candidates = np.flatnonzero(data <= ord(" ")).astype(np.int32)
    offsets = candidates[np.isin(data.take(candidates), _SEPARATORS, kind="table")] + 1
    return pa.StringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, data)))


def _match_pattern(strings: pa.Array, pattern: str) -> Flags:
    return np.array(pc.match_substring_regex(strings, pattern), bool)


def _sort_ascii_first(chunks: pa.Array, ids: Integers) -> tuple[pa.Array, Integers, int]:
    """Return the reordered `chunks`, the remapped `ids`, and the ASCII chunks' total length."""
    is_ascii = np.array(pc.string_is_ascii(chunks), bool)
    order = np.argsort(~is_ascii, kind="stable")
    new_ids = np.empty_like(ids, shape=len(order))
    new_ids[order] = np.arange(len(order))
    ascii_length = int(pc.binary_length(chunks).to_numpy()[is_ascii].sum())
    return chunks.take(order), new_ids.take(ids), ascii_length


def _join_as_lines(chunks: pa.Array) -> tuple[str, Integers]:
    """Return `chunks` as one text with LINE_END for each separator, and the original separators."""
    last_bytes = np.cumsum(pc.binary_length(chunks).to_numpy()) - 1
    data = np.frombuffer(chunks.buffers()[2], np.uint8, last_bytes[-1] + 1).copy()
    separators, data[last_bytes] = data[last_bytes], ord(LINE_END)
    return str(data.data, "utf-8"), separators


def _find_sentence_ends(chunks: pa.Array, chunk_ids: Integers) -> Integers:
    """Return the indices into `chunk_ids` of the chunks that end a sentence."""
    can_end = _match_pattern(chunks, _SENTENCE_END)
    can_end[can_end] = ~_match_pattern(chunks.filter(can_end), _ABBREVIATION)
    candidates = np.flatnonzero(can_end.take(chunk_ids[:-1]))
    return candidates[_match_pattern(chunks.take(chunk_ids[candidates + 1]), _SENTENCE_START)]


def tokenize_bulk(text: str, tokenizer: Tokenizer, sentences: bool = False) -> Tokens:
    """Return the tokens of `tokenizer(text)`. Sentence ends are found only if `sentences`."""
    chunks, chunk_ids, ascii_length = _sort_ascii_first(*index_strings(split_chunks(text)))
    lines, separators = _join_as_lines(chunks)

    # ASCII chunks are normalised separately, because only pure ASCII takes the fast path.
    # Without `concurrent=False`, regex would release the GIL for every match, which is slow.
    pattern, matches = f"{LINE_END}|{tokenizer.pattern}", [LINE_END]  # LINE_END gets id 0
    for part in (lines[:ascii_length], lines[ascii_length:]):
        matches += regex.findall(pattern, tokenizer.normalize(part), concurrent=False)
    words, match_ids = index_strings(pa.array(matches, pa.string()))
    boundaries = np.flatnonzero(match_ids == 0).astype(np.int32)
    lengths = (np.diff(boundaries) - 1).take(chunk_ids)
    ids = (match_ids - 1).take(concatenate_ranges((boundaries + 1).take(chunk_ids), lengths))
    chunk_ends, separators = np.cumsum(lengths, dtype=np.int32), separators.take(chunk_ids)
    return Tokens(
        words.to_pylist()[1:],
        ids,
        line_ends=chunk_ends[np.flatnonzero(separators == ord(LINE_END))],
        document_ends=chunk_ends[np.flatnonzero(separators == ord(DOCUMENT_END))],
        sentence_ends=chunk_ends[_find_sentence_ends(chunks, chunk_ids) if sentences else []],
    )
