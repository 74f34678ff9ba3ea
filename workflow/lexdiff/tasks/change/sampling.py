"""A seeded, uniform sample of each word's usages, in one pass over a corpus.

An occurrence's random key is a hash of the seed, the word, the group and its sentence. So copies of
a sentence take one slot, and no word affects another's sample.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lexdiff.data.corpora.blocks import Passage
from lexdiff.data.corpora.documents import Document
from lexdiff.data.datasets.word_lists import SearchWord, parse_words
from lexdiff.errors import LexdiffError
from lexdiff.progress import logger
from lexdiff.stats.arrays import Integers
from lexdiff.tasks.change.grouped_corpus import GroupedCorpus
from lexdiff.tasks.change.groups import AmbiguousOrderError, sort_groups
from lexdiff.tasks.change.lemma_search import END, FLAGS, START, TERM, LemmaMatcher
from lexdiff.tasks.change.reservoir import Columns, Reservoir
from lexdiff.tasks.change.text_batch import TextBatch
from lexdiff.tasks.change.usage_table import add_document_columns
from lexdiff.text.lemmas import has_lemmatiser, parse_language_code
from lexdiff.text.lemmatizer import is_other_language
from lexdiff.text.sentences import extract_sentence, find_sentence_ends

# In characters. A small batch fits the CPU cache, and a large one amortises a large reservoir.
BATCH_SIZE, MAX_BATCH_SIZE, CHARACTERS_PER_KEY = 2 << 20, 32 << 20, 16
ITEM_SIZE = 40  # what a token or a column of metadata counts as
SPARE_CANDIDATES = 20  # beyond twice `limit`, for those that turn out to share a sentence
LANGUAGE_SAMPLE_SIZE = 1000

type Sample = tuple[int, int, str, int, int, Document]  # position, line, sentence, start, end
type Item = tuple[int, Document, Passage]  # with its group's index


class UsageSampler:
    """Samples up to `limit` usages of each of `words`, in `language`, from each group."""

    def __init__(
        self,
        words: Iterable[str],
        language: str,
        limit: int,
        seed: int,
        create_matcher: Callable[[Sequence[SearchWord], str], LemmaMatcher] = LemmaMatcher,
    ) -> None:
        self.language, self.limit, self.seed = parse_language_code(language), limit, seed
        self.words = parse_words(words, self.language)
        if not self.words:
            raise LexdiffError("`words` must hold at least one word, got none")
        for name, value, minimum in (("limit", limit, 1), ("seed", seed, 0)):
            if value < minimum:
                raise LexdiffError(f"`{name}` must be at least {minimum}, got {value}")
        if not has_lemmatiser(self.language):
            logger.warning(
                f"the language {language} has no lemmatiser, so in text without lemmas "
                "only the listed spellings are found. List a word's forms as first|second."
            )
        self.matcher = create_matcher(self.words, self.language)
        self.word_hashes = self._hash_names(word.label for word in self.words)
        self.groups: dict[str, int] = {}
        self.group_column: str | None = None  # if set, the groups are sorted by value
        self.token_counts: Counter[int] = Counter()
        # There is a stream for each group, each word, and its untagged and tagged occurrences.
        self.reservoir = Reservoir(2 * limit + SPARE_CANDIDATES)
        self.stream_counts: Counter[int] = Counter()
        self.position = 0

    def _hash_names(self, names: Iterable[str]) -> Integers:
        return pd.util.hash_array(np.array([f"{self.seed} {name}" for name in names], object))

    def _get_stream(self, group: Any, word: Any, is_tagged: Any) -> Any:
        return 2 * (group * len(self.words) + word) + is_tagged

    def _read_candidates(
        self, batch: TextBatch, documents: NDArray[Any], hits: Integers, indices: Integers
    ) -> Columns:
        """Return what `_list_samples` needs of the `indices` of `hits`."""
        starts, ends = hits[indices, START], hits[indices, END]
        window_starts, window_ends = batch.find_windows(starts)
        _, first_rows, inverse = np.unique(window_starts, return_index=True, return_inverse=True)
        spans = zip(
            window_starts[first_rows].tolist(), window_ends[first_rows].tolist(), strict=True
        )
        paragraphs = np.array([batch.data[start:end] for start, end in spans], object)
        is_sentence = np.array([passage.layout == "sentence" for passage in batch.passages])
        passages = batch.find_passages(starts)
        return (
            starts.astype(np.int64) + self.position, batch.find_line_numbers(starts),
            starts - window_starts, ends - window_starts,
            is_sentence[passages], paragraphs[inverse], documents[passages],
        )  # fmt: skip

    def _search_batch(self, items: list[Item]) -> None:
        group_indices, documents, passages = zip(*items, strict=True)
        batch, groups = TextBatch(passages), np.array(group_indices)
        if group_indices[0] not in self.token_counts:
            self._check_language(batch)
        for group, count in zip(group_indices, batch.count_words().tolist(), strict=True):
            self.token_counts[group] += count
        hits = self.matcher.find_hits(batch)
        groups, words = groups[batch.find_passages(hits[:, START])], hits[:, TERM]
        streams = self._get_stream(groups, words, hits[:, FLAGS])
        self.stream_counts.update(dict(pd.Series(streams).value_counts()))
        salts = self.word_hashes[words] + 3 * self._hash_names(self.groups)[groups]
        hashes = pd.util.hash_array(batch.hash_contexts(hits[:, START]) + salts)
        read_candidates = partial(
            self._read_candidates, batch, np.fromiter(documents, object), hits
        )
        self.reservoir.add_items(streams, hashes, read_candidates)
        self.position += len(batch.data)

    def _check_language(self, batch: TextBatch) -> None:
        ids = batch.chunk_ids[:: len(batch.chunk_ids) // LANGUAGE_SAMPLE_SIZE + 1]
        words = [
            word
            for chunk in batch.chunks.take(ids).to_pylist()
            if (word := chunk.strip()).isalpha()
        ]
        if is_other_language(words, self.language):
            name = "English" if self.language == "en" else f"like the language {self.language}"
            logger.warning(
                f"the text does not look {name}, so most inflected forms will be missed. "
                "Set its language, as in --language de."
            )

    def read_corpus(self, corpus: GroupedCorpus) -> None:
        """Sample from `corpus`."""
        if corpus.group:
            self.groups.setdefault(corpus.group, len(self.groups))  # listed even without any text
        items: list[Item] = []
        size = 0
        for group, document, passage in corpus.iter_passages(self.language, "Searching"):
            items.append((self.groups.setdefault(group, len(self.groups)), document, passage))
            size += len(passage.text) + ITEM_SIZE * (4 + len(passage.tokens) + len(passage.columns))
            amortising_size = CHARACTERS_PER_KEY * len(self.reservoir.keys)
            if size > max(BATCH_SIZE, min(amortising_size, MAX_BATCH_SIZE)):
                self._search_batch(items)
                items, size = [], 0
        if items:
            self._search_batch(items)
        self.group_column = None if corpus.group else corpus.group_column or "year"

    def _select_stream(self, group: str, word_index: int) -> int:
        """Return the word's stream of tagged occurrences in `group`, or if empty, of the others."""
        stream: int = self._get_stream(self.groups[group], word_index, False)
        word, untagged_count = self.words[word_index], self.stream_counts[stream]
        has_tags = self.stream_counts[stream + 1] > 0
        if word.pos and untagged_count:
            action = "left out" if has_tags else "all included"
            logger.warning(
                f"{word.label}: {untagged_count:,} occurrences in {group} have no "
                f"part-of-speech tag, and are {action}"
            )
        return stream + has_tags

    def _list_samples(self, stream: int, sentence_ends: dict[bytes, list[int]]) -> list[Sample]:
        """Return up to `limit` distinct sentences of `stream`, in corpus order."""
        samples: dict[str, Sample] = {}
        for row in self.reservoir.iter_rows(stream):
            position, line, start, end, is_sentence, data, document = row
            # A window may begin or end inside a character.
            paragraph = data.decode(errors="ignore")
            if len(paragraph) < len(data):
                start, end = (len(data[:offset].decode(errors="ignore")) for offset in (start, end))
            if not is_sentence and data not in sentence_ends:
                sentence_ends[data] = find_sentence_ends(paragraph, self.language)
            ends = [len(paragraph)] if is_sentence else sentence_ends[data]
            usage = extract_sentence(paragraph, ends, start, end)
            samples.setdefault(usage[0].casefold(), (position, line, *usage, document))
            if len(samples) == self.limit:
                break
        return sorted(samples.values(), key=lambda sample: sample[0])

    def _sort_groups(self) -> list[str]:
        """Return the groups in their order, or none if that is ambiguous."""
        if not self.group_column:
            return list(self.groups)
        try:
            return sort_groups(self.groups, f"The column {self.group_column}")
        except AmbiguousOrderError as error:
            logger.warning(f"`group_index` is left empty. {error}")
            return []

    def to_frame(self, may_be_empty: bool = False, order: Sequence[str] = ()) -> pd.DataFrame:
        """Return the sampled usages, with `attrs["counts"][word][group]` as the true counts.

        Raises LexdiffError if no word was found, unless `may_be_empty`. `order` lists the groups.
        """
        order = order or self._sort_groups()
        group_indices = {group: index for index, group in enumerate(order)}
        counts: dict[str, dict[str, int]] = {word.label: {} for word in self.words}
        sentence_ends: dict[bytes, list[int]] = {}
        rows, documents = [], []
        for (index, word), group in product(enumerate(self.words), order or self.groups):
            stream = self._select_stream(group, index)
            counts[word.label][group] = count = self.stream_counts[stream]
            rate = float(f"{1e6 * count / max(1, self.token_counts[self.groups[group]]):.6g}")
            prefix, shared = f"{word.label}:{group}:", (group_indices.get(group), rate, word.pos)
            samples = self._list_samples(stream, sentence_ends) if count else []
            for number, (_, line, *usage, document) in enumerate(samples, 1):
                rows.append((f"{prefix}{number}", word.lemma, group, *usage, line or None, *shared))
                documents.append(document)
        self._report_missing(counts, may_be_empty)
        columns = "id lemma group sentence start end line group_index per_million pos".split()
        frame = pd.DataFrame(rows, columns=columns).astype(
            {"line": "Int64", "group_index": "Int64"}
        )
        frame = add_document_columns(frame.assign(language=self.language), documents)
        frame.attrs["counts"] = counts
        return frame

    def _report_missing(self, counts: dict[str, dict[str, int]], may_be_empty: bool) -> None:
        if missing := [label for label in counts if not any(counts[label].values())]:
            if len(missing) == len(counts) and not may_be_empty:
                raise LexdiffError(
                    f"None of the words was found, such as {missing[0]}. "
                    f"Check `language`, which is {self.language!r}."
                )
            logger.warning(f"never found: {', '.join(missing)}")
        for group in () if may_be_empty else self.groups:
            if not any(group_counts[group] for group_counts in counts.values()):
                logger.warning(f"no word was found in {group}, so `change` will not see that group")


def log_counts(counts: Mapping[str, Mapping[str, int]]) -> None:
    """Log the `counts` in each group of the words that were found."""
    for label, group_counts in counts.items():
        if any(group_counts.values()):
            summary = ", ".join(f"{n:,} in {group}" for group, n in group_counts.items())
            logger.info(f"{label}: {summary}")
