"""Many passages as one buffer, so that offsets are mapped by array operations."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from lexdiff.data.corpora.blocks import Passage
from lexdiff.stats.arrays import Flags, Integers
from lexdiff.text.bulk import index_strings, split_chunks

# A longer paragraph is segmented in windows of this size, with a margin on each side.
WINDOW_BYTES, MARGIN_BYTES = 8192, 2048
SPACELESS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}]"
MAX_SEGMENTED_CHUNK_BYTES = 12  # the mean size of a word and its space, in segmented Chinese


class TextBatch:
    """The UTF-8 `data` of `passages`, with a paragraph on each line. Offsets count its bytes.

    As in `text.bulk`, it is split into chunks at spaces, and `chunks` holds the distinct ones.
    """

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        text = "".join(f"{passage.text}\n" for passage in passages)
        self.data = text.encode(errors="replace")
        self.codes = np.frombuffer(self.data, np.uint8)
        self.line_starts = np.append(0, np.flatnonzero(self.codes == ord("\n")) + 1)
        continuations = np.flatnonzero(self.codes.view(np.int8) < -64)
        self._continued_characters = continuations - np.arange(len(continuations))
        self.character_starts = np.cumsum([0, *(len(passage.text) + 1 for passage in passages)])
        all_chunks = split_chunks(text)
        self.chunks, self.chunk_ids = index_strings(all_chunks)
        self.chunk_starts = np.frombuffer(all_chunks.buffers()[1], np.int32) - 1  # an added space

    def to_byte_offsets(self, offsets: Integers) -> Integers:
        """Convert `offsets` from characters to bytes."""
        return offsets + self._continued_characters.searchsorted(offsets, "right")

    @cached_property
    def passage_starts(self) -> Integers:
        """The offset of each passage, followed by the size of `data`."""
        return self.to_byte_offsets(self.character_starts)

    def find_passages(self, offsets: Integers) -> Integers:
        """Return the index of the passage at each of `offsets`."""
        return self.passage_starts.searchsorted(offsets, "right") - 1

    def find_paragraphs(self, offsets: Integers) -> Integers:
        """Return the index in `line_starts` of the paragraph at each of `offsets`."""
        return self.line_starts.searchsorted(offsets, "right") - 1

    def find_line_numbers(self, offsets: Integers) -> Integers:
        """Return the source file's line number at each of `offsets`, or 0 if it has none."""
        rows = [
            (start + offset, line, not passage.is_escaped)
            for start, passage in zip(self.character_starts.tolist(), self.passages, strict=False)
            for offset, line in passage.offset_map
        ]
        anchors, lines, counts_breaks = np.array(rows).T
        anchors = self.to_byte_offsets(anchors)
        indices = anchors.searchsorted(offsets, "right") - 1
        break_counts = self.find_paragraphs(offsets) - self.find_paragraphs(anchors[indices])
        return np.asarray(lines[indices] + counts_breaks[indices] * break_counts)

    def find_windows(self, offsets: Integers) -> tuple[Integers, Integers]:
        """Return the start and end of the paragraph, or of its window, at each of `offsets`."""
        paragraphs = self.find_paragraphs(offsets)
        starts, ends = self.line_starts[paragraphs], self.line_starts[paragraphs + 1] - 1
        window_starts = offsets - (offsets - starts) % WINDOW_BYTES
        window_ends = window_starts + WINDOW_BYTES + MARGIN_BYTES
        return np.maximum(starts, window_starts - MARGIN_BYTES), np.minimum(ends, window_ends)

    def is_segmented(self, offsets: Integers) -> Flags:
        """Return whether the paragraph at each of `offsets` has spaces between all its words."""
        starts, ends = self.find_windows(offsets)
        # Spaces around Latin words and numbers do not count. 0xE0 starts a character of 3 bytes.
        codes = self.codes
        is_gap = (codes[:-2] >= 0x80) & (codes[1:-1] == ord(" ")) & (codes[2:] >= 0xE0)
        gaps = np.flatnonzero(is_gap)
        counts = 1 + gaps.searchsorted(ends) - gaps.searchsorted(starts)
        return np.asarray((counts > 2) & (ends - starts < MAX_SEGMENTED_CHUNK_BYTES * counts))

    def count_words(self) -> Integers:
        """Return each passage's word count. In a script without spaces, two characters are one."""
        counts = np.array(pc.match_substring_regex(self.chunks, r"[\pL\pN]"), np.int32)
        rows = np.flatnonzero(~np.array(pc.string_is_ascii(self.chunks), bool))
        rows = rows[np.array(pc.match_substring_regex(self.chunks.take(rows), SPACELESS), bool)]
        counts[rows] = np.maximum(1, pc.utf8_length(self.chunks.take(rows)).to_numpy() // 2)
        first_chunks = self.chunk_starts.searchsorted(self.passage_starts[:-1])
        return np.asarray(np.add.reduceat(counts.take(self.chunk_ids), first_chunks))

    def hash_contexts(self, offsets: Integers) -> Integers:
        """Return a hash for each of `offsets`, which is equal in copies of a sentence.

        It covers the text between two certain sentence ends, and the position in that text.
        """
        stops = np.flatnonzero(self.codes[3:-1] == ord(".")) + 3
        after_word = np.all([self.codes[stops - back] >= ord("a") for back in (1, 2, 3)], axis=0)
        stops = stops[after_word & (self.codes[stops + 1] == ord(" "))]
        bounds = np.sort(np.append(self.line_starts, stops + 2))
        indices = bounds.searchsorted(offsets, "right") - 1
        inverse, distinct = pd.factorize(indices)
        spans = zip(bounds[distinct].tolist(), bounds[distinct + 1].tolist(), strict=True)
        texts = np.array([self.data[start : end - 1] for start, end in spans], object)
        hashes = pd.util.hash_array(texts, categorize=False)[inverse]
        return np.asarray(hashes + (offsets - bounds[indices]).astype(np.uint64))
