"""All groups' text as one corpus of ids, with each document's group and each word's lemma."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from lexdiff.data.corpora.blocks import BLOCK_BYTES
from lexdiff.data.corpora.corpus import Corpus
from lexdiff.data.corpora.preparation import merge_shards
from lexdiff.data.corpora.shards import save_block
from lexdiff.errors import LexdiffError
from lexdiff.stats.arrays import Floats, Integers
from lexdiff.tasks.change.grouped_corpus import GroupedCorpus
from lexdiff.tasks.change.groups import MAX_GROUPS, order_groups
from lexdiff.text.bulk import DOCUMENT_END, LINE_END
from lexdiff.text.lemmatizer import is_known_word, select_lemma
from lexdiff.text.normalization import fold_case

TOKENIZER = "cased"
MIN_FORM_COUNT = 3  # a rarer form is not lemmatised
MIN_LEMMA_LENGTH = 3  # in a script with case; shorter ones are mostly abbreviations and clitics
MAX_CAPITALISED_SHARE = 0.6  # of a lemma's tokens; with more, it is taken for a name
MIN_LOWER_CASE_SHARE = 0.25  # of a group's tokens; with fewer, its text is in capitals
CHUNK_TOKENS = 1 << 22


class LemmaForms(NamedTuple):
    """The word ids of a lemma: those whose usages are compared, and all, for its frequency."""

    compared: list[int]
    counted: list[int]


def _iter_block_texts(
    corpora: Sequence[GroupedCorpus], language: str, document_groups: list[str]
) -> Iterator[str]:
    """Yield the text of `corpora` in blocks. Appends each document's group to `document_groups`."""
    parts: list[str] = []
    size, previous = 0, None
    for corpus in corpora:
        for group, document, passage in corpus.iter_passages(language, "Reading"):
            if (key := (corpus.group, document.file.name, document.number)) != previous:
                parts.append(DOCUMENT_END * bool(document_groups))
                document_groups.append(group)
            parts += passage.text, LINE_END
            size, previous = size + len(passage.text), key
            if size > BLOCK_BYTES:
                yield "".join(parts)
                parts, size = [], 0
                if len(set(document_groups)) > MAX_GROUPS:
                    return  # which the caller refuses
    yield "".join([*parts, DOCUMENT_END])


@dataclass(frozen=True)
class ScreenCorpus:
    """A `corpus` whose document i ends at the token `document_ends[i]`."""

    corpus: Corpus
    document_ends: Integers
    document_groups: Integers  # indices into `groups`
    groups: list[str]

    @classmethod
    def build(
        cls,
        corpora: Sequence[GroupedCorpus],
        language: str,
        order: Sequence[str] | None,
        directory: Path,
    ) -> Self:
        """Tokenise `corpora`, which are in `language`, into the empty `directory`.

        `order` lists the groups. By default they are as given, or else sorted by value.
        """
        names: list[str] = []
        ends, token_count = [], 0
        (blocks := directory / "blocks").mkdir()
        for index, text in enumerate(_iter_block_texts(corpora, language, names)):
            tokens = save_block(blocks, (0, 0, index), text, TOKENIZER)
            ends.append(tokens.document_ends.astype(np.int64) + token_count)
            token_count += len(tokens.ids)
        named_groups = [corpus.group for corpus in corpora if corpus.group]
        if empty := [group for group in named_groups if group not in names]:
            raise LexdiffError(f"The corpus of the group {empty[0]} has no text")
        groups = order_groups(names, "The corpus", order or named_groups or None)
        merge_shards(directory, [blocks], TOKENIZER, "The corpus")
        indices = {group: index for index, group in enumerate(groups)}
        labels = np.array([indices[name] for name in names])
        return cls(Corpus(directory), np.concatenate(ends), labels, groups)

    def find_documents(self, positions: Integers) -> Integers:
        """Return the index of the document at each of the token `positions`."""
        return self.document_ends.searchsorted(positions, "right")

    def iter_occurrences(self, id_lists: Sequence[Sequence[int]]) -> Iterator[tuple[Integers, ...]]:
        """Yield the positions of the words in `id_lists` in chunks, with their list and group."""
        list_indices = np.full(len(self.corpus.counts) + 1, -1, np.int32)
        for index, word_ids in enumerate(id_lists):
            list_indices[word_ids] = index
        for start in range(0, len(self.corpus.ids), CHUNK_TOKENS):
            indices = list_indices[self.corpus.ids[start : start + CHUNK_TOKENS]]
            positions = (offsets := np.flatnonzero(indices >= 0)) + start
            yield positions, indices[offsets], self.document_groups[self.find_documents(positions)]

    def count_occurrences(self, id_lists: Sequence[Sequence[int]]) -> Integers:
        """Return the number of tokens of each of `id_lists` (rows) in each group (columns)."""
        counts = np.zeros((len(id_lists), len(self.groups)), int)
        for _, indices, groups in self.iter_occurrences(id_lists):
            cells = np.ravel_multi_index((indices, groups), counts.shape)
            counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)
        return counts

    @cached_property
    def group_sizes(self) -> Floats:
        """The number of tokens in each group, and at least 1."""
        return np.bincount(self.document_groups, np.diff(self.document_ends, prepend=0)).clip(1)

    def _detect_capitals(self) -> bool:
        """Return whether the text is in capitals. Raises LexdiffError if only some groups are."""
        capital_ids = [index for index, word in enumerate(self.corpus.words) if word.isupper()]
        shares = 1 - self.count_occurrences([capital_ids])[0] / self.group_sizes
        if (is_in_capitals := shares < MIN_LOWER_CASE_SHARE).any() and not is_in_capitals.all():
            raise LexdiffError(
                f"The group {self.groups[is_in_capitals.argmax()]} is in capitals and others are "
                "not, so every word would differ. Convert all texts to lower case."
            )
        return bool(is_in_capitals.all())

    def list_lemma_forms(
        self, language: str, min_count: int, stopwords: Set[str]
    ) -> dict[str, LemmaForms]:
        """Return the forms of each lemma with `min_count` tokens, less `stopwords` and names.

        Capitalised forms are not compared, unless German or a text in capitals needs them.
        """
        words, counts = self.corpus.words, self.corpus.counts
        ids_by_lemma, lemmas = defaultdict(list), {}
        for index, word in enumerate(words[: int((counts >= MIN_FORM_COUNT).sum())]):
            if not any(map(str.isdigit, word)) and fold_case(word) not in stopwords:
                ids_by_lemma[select_lemma(word, language)].append(index)
        keeps_capitals = self._detect_capitals() or language == "de"
        for lemma, all_ids in ids_by_lemma.items():
            ids = [index for index in all_ids if keeps_capitals or not words[index][0].isupper()]
            minimum = max(min_count, (1 - MAX_CAPITALISED_SHARE) * counts[all_ids].sum())
            is_short = len(lemma) < MIN_LEMMA_LENGTH and lemma.upper() != lemma.lower()
            if counts[ids].sum() < minimum or is_short or fold_case(lemma) in stopwords:
                continue
            # Case marks no name in German, but the dictionary lacks at least the rarer ones.
            if language != "de" or is_known_word(lemma, language):
                lemmas[lemma] = LemmaForms(ids, all_ids)
        return lemmas
