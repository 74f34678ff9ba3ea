"""Read corpora that have a token on each line: CoNLL-U, and the vertical format of CWB."""

import html
import io
import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

from lexdiff.data.corpora import blocks
from lexdiff.data.corpora.blocks import BlockLoader, CorpusReadState, Passage, Token
from lexdiff.errors import LexdiffError
from lexdiff.text.bulk import LINE_END
from lexdiff.text.lemmas import classify_tag

CONLLU_DELIMITERS = (b"\n\n", b"\n\r\n")
# `conllu` parses a field by its name, so the nonstandard names leave these fields as strings.
CONLLU_FIELDS = (
    "id",
    "form",
    "lemma",
    "tag",
    "xtag",
    *(f"raw{i}" for i in range(5, 9)),
    "raw_misc",
)
STRUCTURE_TAG = re.compile(r"<(/?)([A-Za-z_][\w.:-]*|[!?])(?:[^\t]*)>")
ATTRIBUTE = re.compile(r"""([\w.:-]+)=(["'])(.*?)\2""")
DOCUMENT_TAGS, SENTENCE_TAGS = ("text", "doc"), ("s", "sentence")
PARAGRAPH_TAGS = ("p", "paragraph", "head", "u", *DOCUMENT_TAGS, *SENTENCE_TAGS)
MAX_PASSAGE_WORDS = 100_000
SAMPLE_LINES = 2000


class Word(NamedTuple):
    """An annotated word. One with an empty `form` shares the preceding word's span."""

    form: str
    lemma: str
    tag: str
    line: int
    has_space: bool = True


def join_words(words: Iterable[Word], options: CorpusReadState) -> Passage:
    """Return `words` as a passage of one line. For training, each is followed by a space."""
    text, tokens, offset_map, span = "", [], [], (0, 0)
    for form, lemma, tag, line, has_space in words:
        if form:
            span = len(text), len(text) + len(form)
            offset_map.append((len(text), line))
            text += form + " " * (has_space or not options.is_search)
        tokens.append(Token(*span, lemma, tag))
    return Passage(text.rstrip() + LINE_END, False, "sentence", offset_map, tokens=tokens)


def _iter_conllu_words(tokens: Any, line_numbers: Iterator[int]) -> Iterator[Word]:
    """Yield the words of `tokens`. The form of a multiword token, `du`, replaces `de le`."""
    range_end = 0
    for token, line in zip(tokens, line_numbers, strict=False):
        # An id is 1 for a word, (1, "-", 2) for a multiword token or (1, ".", 1) for an empty node.
        first, kind, last = token["id"] if isinstance(token["id"], tuple) else (token["id"], "", 0)
        if kind != ".":
            lemma, tag, xtag = (token.get(key, "").strip("_") for key in ("lemma", "tag", "xtag"))
            form, range_end = ("", range_end) if first <= range_end else (token["form"], last)
            has_space = "SpaceAfter=No" not in token.get("raw_misc", "")
            yield Word(form, "-" if kind else lemma, tag or xtag, line, has_space)


def read_conllu(stream: IO[bytes], name: str, options: CorpusReadState) -> Iterator[BlockLoader]:
    """Return the blocks of the CoNLL-U `stream`, with a passage for each sentence."""
    import conllu

    def parse_sentence(tokens: Any, line_numbers: Iterator[int]) -> Passage:
        passage = join_words(_iter_conllu_words(tokens, line_numbers), options)
        is_first = any(key.startswith("newdoc") for key in tokens.metadata)
        return passage._replace(starts_document=is_first)

    def parse_block(text: str, line: int) -> list[Passage]:
        if invalid := re.search(r"(?m)^(?!#|[ \t]*$|[1-9]\d*(-\d+)?\t.|\d+\.[1-9]\d*\t.)", text):
            line += text.count(LINE_END, 0, invalid.start())
            raise LexdiffError(f"{name}, line {line}: not a token or a comment of CoNLL-U")
        numbers = (n for n, row in enumerate(text.split(LINE_END), line) if row[:1].isdigit())
        try:
            sentences = conllu.parse_incr(io.StringIO(text), CONLLU_FIELDS)
            return [parse_sentence(tokens, numbers) for tokens in sentences]
        except conllu.exceptions.ParseException as error:
            raise LexdiffError(f"{name}, from line {line}: not CoNLL-U ({error})") from None

    return blocks.split_blocks(stream, name, parse_block, CONLLU_DELIMITERS)


def _detect_columns(lines: Sequence[str]) -> tuple[int, int]:
    """Return the indices of the lemma and tag columns of the vertical `lines`, or -1 for none.

    The format fixes no order. Lemmas begin as their words do, and tags are from a known tag set.
    """
    rows = [line.lower().split("\t") for line in lines if "\t" in line]
    indices = range(1, min(map(len, rows), default=0))
    if declared := re.search("positional-attributes: (.*?) *-->", "".join(lines[:5])):
        names = declared[1].replace("/", "").split()
        lemma, tag = (names.index(name) if name in names else -1 for name in ("lemma", "pos"))
        return lemma, tag
    tag_counts = {i: sum(bool(classify_tag(row[i])) for row in rows) for i in indices}
    # A column that only repeats the words in lower case is the last choice.
    lemma_ranks = {
        i: (any(row[i] != row[0] for row in rows), count)
        for i in indices
        if (count := sum(row[i][:2] == row[0][:2] for row in rows)) > 0.4 * len(rows)
    }
    lemma = max(lemma_ranks, key=lemma_ranks.__getitem__, default=-1)
    tags = (i for i in indices if i != lemma and tag_counts[i] > 0.1 * len(rows))
    return lemma, max(tags, key=tag_counts.__getitem__, default=-1)


def _iter_vertical(stream: IO[bytes], name: str, options: CorpusReadState) -> Iterator[Passage]:
    words: list[Word] = []
    columns: dict[str, str] = {}
    open_elements: dict[str, dict[str, str]] = {}  # the attributes of each, outermost first
    is_first, indices = False, None

    def flush_words(is_sentence: bool) -> Iterator[Passage]:
        nonlocal is_first
        if words:
            passage = join_words(words, options)._replace(starts_document=is_first, columns=columns)
            yield passage if is_sentence else passage._replace(layout="paragraphs")
            words.clear()
            is_first = False

    for data, first_line in blocks.iter_chunks(stream, name):
        lines = blocks.decode_chunk(data, name, first_line).removesuffix("\n").split(LINE_END)
        lemma_index, tag_index = indices = indices or _detect_columns(lines[:SAMPLE_LINES])
        for number, line in enumerate(map(str.strip, lines), first_line):
            if not line or len(words) > MAX_PASSAGE_WORDS:
                yield from flush_words(is_sentence=False)
            if tag := STRUCTURE_TAG.fullmatch(line):
                if tag[2] in PARAGRAPH_TAGS:
                    yield from flush_words(is_sentence=tag[2] in SENTENCE_TAGS)
                if tag[2] in DOCUMENT_TAGS and not tag[1]:
                    attributes = {key: html.unescape(v) for key, _, v in ATTRIBUTE.findall(line)}
                    open_elements[tag[2]], is_first = attributes, True
                    columns = dict(ChainMap(*reversed(open_elements.values())))
                elif tag[2] in DOCUMENT_TAGS:
                    open_elements.pop(tag[2], None)
                if tag[2] == "g" and words:
                    words[-1] = words[-1]._replace(has_space=False)
            elif line:
                fields = dict(enumerate(html.unescape(line).split("\t")))
                lemma = _clean_lemma(fields.get(lemma_index, ""))
                words.append(Word(fields[0], lemma, fields.get(tag_index, ""), number))
    yield from flush_words(is_sentence=False)


def _clean_lemma(lemma: str) -> str:
    """Remove the placeholders for an unknown lemma, and Sketch Engine's suffix, as in `bank-n`."""
    return re.sub(r"^(<unknown>|[_|])$|(?<=\w\w)-[nvja]$", "", lemma)


def read_vertical(stream: IO[bytes], name: str, options: CorpusReadState) -> Iterator[BlockLoader]:
    """Return the blocks of the vertical `stream`. Each `<text>` or `<doc>` is a document."""
    return blocks.batch_passages(_iter_vertical(stream, name, options))
