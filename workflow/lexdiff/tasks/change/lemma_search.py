"""Find the occurrences of a word list's lemmas in a batch of text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import lru_cache, partial
from itertools import accumulate, chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexdiff.data.datasets.word_lists import SearchWord
from lexdiff.stats.arrays import Flags, Integers, concatenate_ranges
from lexdiff.tasks.change.text_batch import TextBatch
from lexdiff.text.bulk import index_strings
from lexdiff.text.lemmas import classify_tag
from lexdiff.text.lemmatizer import (
    lemmatize_token,
    list_citation_forms,
    list_english_candidates,
    normalize_spelling,
)
from lexdiff.text.normalization import normalize_text
from lexdiff.text.words import get_token_pattern

MAX_CACHE_SIZE, MAX_CACHED_LENGTH = 1 << 20, 40
MAX_GAP_BYTES = 8  # between the words of a phrase
PHRASE_GAP = re.compile(r"[^\S\n]*|_")
# One word of Latin, Greek or Cyrillic letters, which needs no tokeniser
_SIMPLE_WORD = "[0-9A-Za-zÀ-ÖØ-öø-ɏΆΈ-ώЀ-џ]+"
SIMPLE_CHUNK = re.compile(f'[("]?({_SIMPLE_WORD}(?:-{_SIMPLE_WORD})*)')
TRAILING_PUNCTUATION = ' \n.,;:!?")'
# Maps ASCII letters and digits to lower case, and any other byte to a space
ALPHANUMERIC = re.sub(b"[^a-z0-9]", b" ", bytes(range(256)).lower())
# A hit is a row of these fields. A term is a word of the list, or else a token of a phrase.
TERM, START, END, FLAGS = range(4)
POS_FLAGS = {"n": 1, "v": 2, "a": 4, "r": 8}
TAGGED, SUBSTRING = 16, 32

type Hit = tuple[int, int, int, int]


def _encode_tag(tag: str | None) -> int:
    return TAGGED | POS_FLAGS.get(classify_tag(tag), 0) if tag else 0


def _to_array(hits: Iterator[Hit]) -> Integers:
    return np.fromiter(chain.from_iterable(hits), np.int32).reshape(-1, 4)


def _build_prefilter(lemmas: Set[str]) -> pa.Array | None:
    """Return runs of letters, one of which is in each ASCII form of the English `lemmas`."""
    forms = (form.encode() for form in list_english_candidates(lemmas) if form.isascii())
    runs = {max(form.translate(ALPHANUMERIC).split(), key=len, default=b"") for form in forms}
    return None if b"" in runs else pa.array(runs, pa.string())


def _apply_prefilter(chunks: pa.Array, prefilter: pa.Array) -> Flags:
    """Return which `chunks` have a run that is in `prefilter`, or a character outside ASCII."""
    _, offsets, data = chunks.buffers()
    data = pa.py_buffer(data.to_pybytes().translate(ALPHANUMERIC))
    runs = pc.ascii_split_whitespace(pa.StringArray.from_buffers(len(chunks), offsets, data))
    is_candidate = ~np.array(pc.string_is_ascii(chunks), bool)
    is_candidate[pc.list_parent_indices(runs).filter(pc.is_in(runs.values, prefilter))] = True
    return is_candidate


class LemmaMatcher:
    """Finds `words` in `language`. Each distinct token is lemmatised once, and looked up."""

    def __init__(self, words: Sequence[SearchWord], language: str) -> None:
        self.language, self.pattern, self.word_count = (
            language,
            get_token_pattern(language),
            len(words),
        )
        self.terms: dict[str, set[int]] = defaultdict(set)  # by spelling
        self.phrases: list[tuple[int, range]] = []  # a word's index, and its terms
        self.respellings: list[tuple[str, str, int]] = []  # a variant, its lemma and its term
        self.substrings: dict[str, set[int]] = {}
        for index, word in enumerate(words):
            lemma, *others = (normalize_spelling(variant, language) for variant in word.variants)
            self.respellings += [(other, lemma, index) for other in others if language != "en"]
            for variant in word.variants:
                self._add_variant(index, variant)
        self.substring_lengths = sorted(set(map(len, self.substrings)))
        self.variant_prefixes = tuple(variant for variant, _, _ in self.respellings)
        listed = "".join(self.terms)
        self.ignored_endings = "".join(
            c for c in TRAILING_PUNCTUATION if c.isspace() or c not in listed
        )
        self.pos_flags = np.array([POS_FLAGS.get(word.pos, 0) for word in words])
        self._lemmatize = partial(lemmatize_token, language=language, vocabulary=self.terms)
        self.prefilter = _build_prefilter(self.terms.keys()) if language == "en" else None
        self._find_terms = lru_cache(MAX_CACHE_SIZE)(self._look_up_form)
        self._find_chunk_hits = lru_cache(MAX_CACHE_SIZE)(self._search_chunk)

    def _add_variant(self, index: int, variant: str) -> None:
        tokens = list(self.pattern.finditer(variant.replace("_", " ")))
        terms = range(index, index + 1)
        if len(tokens) > 1:
            first = self.phrases[-1][1].stop if self.phrases else self.word_count
            self.phrases.append((index, terms := range(first, first + len(tokens))))
            # An annotated corpus may have the phrase as one lemma.
            self.terms[normalize_spelling(variant.replace("_", " "), self.language)].add(index)
        for term, token in zip(terms, tokens, strict=False):
            for spelling in list_citation_forms(token["form"], self.language):
                self.terms[spelling].add(term)
            for form in ("NFC", "NFD") if token["run"] else ():
                self.substrings.setdefault(unicodedata.normalize(form, token[0]), set()).add(term)

    def _look_up_form(self, form: str, lemma: str = "") -> tuple[int, ...]:
        """Return the terms that the token `form` matches, by its annotated `lemma` if any."""
        word = normalize_spelling(form, self.language)
        if lemma:  # a compound's parts may be marked, as in rauta#tie
            readings = re.sub(r"(?<=\w)#", "", lemma).replace("_", " ").split("|")
            lemmas = [normalize_spelling(reading, self.language) for reading in readings]
        else:
            lemmas = [word, *self._lemmatize(word)]
        terms = {term for lemma in lemmas for term in self.terms.get(lemma, ())}
        # No dictionary has the forms of an old spelling, so Thiere is looked up as Tiere.
        for variant, listed, term in (
            self.respellings if word.startswith(self.variant_prefixes) else ()
        ):
            if word.startswith(variant) and listed in self._lemmatize(
                listed + word[len(variant) :]
            ):
                terms.add(term)
        return tuple(terms)

    def _iter_substrings(self, run: str) -> Iterator[Hit]:
        """Yield the terms within `run`. Korean has spaces, and only its particles are attached."""
        is_korean = unicodedata.name(run[0], "").startswith("HANGUL")
        for start in range(1 if is_korean else len(run)):
            for end in (start + n for n in self.substring_lengths if start + n <= len(run)):
                for term in self.substrings.get(run[start:end], ()):
                    yield term, start, end, 0 if is_korean or end - start == len(run) else SUBSTRING

    def _search_chunk(self, chunk: str) -> tuple[Hit, ...]:
        """Return the hits in the spaceless `chunk`, with offsets in bytes."""
        if (simple := SIMPLE_CHUNK.fullmatch(chunk)) and not (
            self.language == "fr" and "-" in chunk
        ):
            start, end = simple.start(1), len(chunk.encode())
            if not start or chunk[0] not in self.terms:
                return tuple([(term, start, end, 0) for term in self._find_terms(simple[1])])
        hits: list[Hit] = []
        for token in self.pattern.finditer(chunk, concurrent=False):
            form, (start, end), flags = token["form"], token.span("form"), _encode_tag(token["tag"])
            if token["run"]:
                hits += [(t, start + i, start + j, f) for t, i, j, f in self._iter_substrings(form)]
                continue
            end = token.end() if flags else end
            hits += [(term, start, end, flags) for term in self._find_terms(form)]
            if form[0] == "#" and form != "#":
                hits += [(term, start + 1, end, flags) for term in self._find_terms(form[1:])]
        if not hits or chunk.isascii():
            return tuple(hits)
        offsets = [0, *accumulate(len(character.encode()) for character in chunk)]
        return tuple((term, offsets[i], offsets[j], flags) for term, i, j, flags in hits)

    def _search_plain(self, batch: TextBatch) -> Integers:
        is_candidate = np.ones(len(batch.chunks), bool)
        if self.prefilter is not None:
            is_candidate = _apply_prefilter(batch.chunks, self.prefilter)
        trimmed = pc.ascii_rtrim(batch.chunks.filter(is_candidate), self.ignored_endings)
        chunks, trimmed_ids = index_strings(trimmed)
        cached, uncached = self._find_chunk_hits, self._search_chunk
        results = [
            cached(c) if len(c) < MAX_CACHED_LENGTH else uncached(c) for c in chunks.to_pylist()
        ]
        sizes = np.fromiter(map(len, results), np.int32)
        first_rows, counts = np.zeros((2, len(batch.chunks)), np.int32)
        first_rows[is_candidate] = (sizes.cumsum() - sizes)[trimmed_ids]
        counts[is_candidate] = sizes[trimmed_ids]
        positions = np.flatnonzero((counts > 0).take(batch.chunk_ids))
        ids = batch.chunk_ids[positions]
        hits = _to_array(chain.from_iterable(results))
        hits = hits.take(concatenate_ranges(first_rows[ids], counts[ids]), axis=0)
        hits[:, START : END + 1] += batch.chunk_starts[positions].repeat(counts[ids])[:, None]
        if (is_fragment := hits[:, FLAGS] == SUBSTRING).any():
            is_fragment[is_fragment] = batch.is_segmented(hits[is_fragment, START])
        return np.asarray(hits[~is_fragment])

    def _search_annotated(self, batch: TextBatch) -> Integers:
        hits = _to_array(
            (term, offset + start, offset + end, _encode_tag(tag))
            for offset, passage in zip(
                batch.character_starts.tolist(), batch.passages, strict=False
            )
            for start, end, lemma, tag in passage.tokens
            for term in self._find_terms(passage.text[start:end], lemma)
        )
        hits[:, START : END + 1] = batch.to_byte_offsets(hits[:, START : END + 1])
        return hits

    def _join_phrases(self, hits: Integers, data: bytes) -> Iterator[Integers]:
        """Yield the hits of each phrase: runs of its terms in `hits`, adjacent in `data`."""
        hits = hits[np.lexsort((hits[:, START], hits[:, TERM]))]
        terms = np.ascontiguousarray(hits[:, TERM])
        for word, phrase in self.phrases:
            bounds = terms.searchsorted(np.arange(phrase.start, phrase.stop + 1, dtype=np.int32))
            _, matches, *followers, _ = np.split(hits, bounds)
            for following in followers:
                indices = following[:, START].searchsorted(matches[:, END])
                exists = indices < len(following)
                matches, following = matches[exists], following[indices[exists]]
                rows = np.flatnonzero(following[:, START] - matches[:, END] <= MAX_GAP_BYTES)
                gaps = (data[matches[row, END] : following[row, START]].decode() for row in rows)
                rows = rows[np.array([bool(PHRASE_GAP.fullmatch(gap)) for gap in gaps], bool)]
                matches = matches[rows]
                matches[:, TERM], matches[:, END] = word, following[rows, END]
                matches[:, FLAGS] |= following[rows, FLAGS]
            yield matches

    def find_hits(self, batch: TextBatch) -> Integers:
        """Return a row for each occurrence in `batch`, with the index of its word as `TERM`.

        A word with a part of speech matches the tokens with that tag, or with none. Only for such
        a word is `FLAGS` set, to 1, where the token has a tag.
        """
        hits = self._search_plain(batch)
        if (is_annotated := np.array([bool(passage.tokens) for passage in batch.passages])).any():
            hits = hits[~is_annotated[batch.find_passages(hits[:, START])]]
            hits = np.concatenate([hits, self._search_annotated(batch)])
        if self.phrases:
            is_word = hits[:, TERM] < self.word_count
            hits = np.concatenate([hits[is_word], *self._join_phrases(hits[~is_word], batch.data)])
        required, flags = self.pos_flags[hits[:, TERM]], hits[:, FLAGS].copy()
        hits[:, FLAGS] = is_selective = (required > 0) & (flags & TAGGED > 0)
        return np.asarray(hits[~is_selective | (flags & required > 0)])


class FormMatcher(LemmaMatcher):
    """Finds only the `forms` of each word's first variant, in exactly their spelling and case."""

    def __init__(
        self, forms: Mapping[str, Sequence[str]], words: Sequence[SearchWord], language: str
    ) -> None:
        super().__init__(words, language)
        self.forms = {
            form: (i,) for i, word in enumerate(words) for form in forms[word.variants[0]]
        }

    def _look_up_form(self, form: str, lemma: str = "") -> tuple[int, ...]:
        return self.forms.get(normalize_text(form), ())
