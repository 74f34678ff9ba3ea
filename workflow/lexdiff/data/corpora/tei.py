"""Read TEI: the running text as its author wrote it, without the header and editorial matter."""

import html
import re
from collections.abc import Iterator
from typing import IO
from xml.parsers import expat

from lexdiff.data.corpora.annotated import Word, join_words
from lexdiff.data.corpora.blocks import (
    BLOCK_BYTES,
    BlockLoader,
    CorpusReadState,
    Passage,
    batch_passages,
)
from lexdiff.errors import LexdiffError
from lexdiff.text.paragraphs import join_lines

PARAGRAPH_TAGS = """text div p ab head lg item cell u sp speaker opener closer trailer s salute
    signed dateline byline addrLine label titlePart docAuthor epigraph castItem""".split()
NESTED_TAGS = ("note", "figure", "stage")  # these interrupt a sentence, which then continues
LINE_TAGS = ("lb", "l", "pb", "cb")
SKIPPED_TAGS = "teiHeader facsimile sourceDoc standOff fw del rdg desc figDesc".split()
EDITORIAL_CHOICES = ("corr", "reg", "expan")


class TeiParser:
    """Collects `passages` from the events of `parser`. Expat reports the line numbers."""

    def __init__(self, options: CorpusReadState) -> None:
        self.options, self.parser = options, expat.ParserCreate()
        self.parser.StartElementHandler = self._start_element
        self.parser.EndElementHandler = self._end_element
        self.parser.CharacterDataHandler = self._add_text
        # An external DTD is never read. Its entities are usually those of HTML.
        self.parser.SkippedEntityHandler = lambda name, _: self._add_text(
            html.unescape(f"&{name};")
        )
        self.passages: list[Passage] = []
        self.tags, self.is_skipped = [""], [False]  # for each open element
        self.fragments: list[list[Word]] = [[]]  # for the paragraph, and each open nested element
        self.title, self.has_title, self.is_first, self.is_in_word = "", False, False, False

    def _start_element(self, name: str, attributes: dict[str, str]) -> None:
        tag, line = name.rpartition(":")[2], self.parser.CurrentLineNumber
        is_editorial = self.tags[-1] == "choice" and tag in EDITORIAL_CHOICES
        self.is_skipped.append(self.is_skipped[-1] or tag in SKIPPED_TAGS or is_editorial)
        self.tags.append(tag)
        if tag == "teiHeader":
            self.title, self.has_title = "", False
        elif self.is_skipped[-1]:
            return
        elif tag in PARAGRAPH_TAGS:
            self._flush_paragraph()
            self.is_first |= tag == "text"
        elif tag in NESTED_TAGS:
            self.fragments.append([])
        elif tag in LINE_TAGS:
            self._add_text("\N{SOFT HYPHEN}\n" if attributes.get("break") == "no" else "\n")
        elif tag == "w" and not self.is_in_word:
            lemma = attributes.get("lemma", attributes.get("hw", ""))
            pos = re.search(r"UPosTag=(\w+)", attributes.get("msd", ""))
            word = Word("", lemma, attributes.get("pos", pos[1] if pos else ""), line)
            self.fragments[-1].append(word)
            self.is_in_word = True

    def _end_element(self, _: str) -> None:
        tag, is_skipped = self.tags.pop(), self.is_skipped.pop()
        self.has_title |= tag == "title" and bool(self.title)
        self.is_in_word &= "w" in self.tags
        if not is_skipped and (tag in PARAGRAPH_TAGS or tag in NESTED_TAGS):
            self._flush_paragraph(is_sentence=tag == "s")
            if tag in NESTED_TAGS:
                self.fragments.pop()

    def _add_text(self, text: str) -> None:
        fragments = self.fragments[-1]
        if self.is_skipped[-1]:
            if "titleStmt" in self.tags and "title" in self.tags and not self.has_title:
                self.title += text
        elif self.is_in_word and fragments:
            fragments[-1] = fragments[-1]._replace(form=fragments[-1].form + text.strip("\n\xad"))
        elif self.tags[-1] != "choice":
            fragments.append(Word(text, "", "", self.parser.CurrentLineNumber, has_space=False))

    def _flush_paragraph(self, is_sentence: bool = False) -> None:
        fragments, self.fragments[-1] = self.fragments[-1], []
        if not any(fragment.form.strip() for fragment in fragments):
            return
        if any(fragment.has_space for fragment in fragments):
            passage = join_words(_list_words(fragments), self.options)
        else:
            text, offset_map = join_lines(_list_lines(fragments), self.options.language)
            passage = Passage(f"{text}\n", offset_map=offset_map)
        passage = passage._replace(
            starts_document=self.is_first,
            layout="sentence" if is_sentence else "paragraphs",
            columns={"title": " ".join(self.title.split())},
        )
        self.passages.append(passage)
        self.is_first = False


def _list_lines(fragments: list[Word]) -> list[tuple[int, str]]:
    """Return the non-blank lines of `fragments`, with their line numbers."""
    lines: list[tuple[int, str]] = []
    text, number = "", 0
    for fragment in (*fragments, Word("\n", "", "", 0)):
        number = number if text.strip() else fragment.line
        text += fragment.form
        if text.endswith("\n"):
            if (text := " ".join(text.split())) == "\xad" and lines:
                lines[-1] = lines[-1][0], lines[-1][1] + text
            elif text:
                lines.append((number, text))
            text = ""
    return lines


def _list_words(fragments: list[Word]) -> list[Word]:
    """Return the words of `fragments`, in which the `<w>` elements are those with `has_space`."""
    words: list[Word] = []
    for fragment, following in zip(fragments, [*fragments[1:], fragments[-1]], strict=True):
        forms = [fragment.form.strip()] if fragment.has_space else fragment.form.split()
        words += [fragment._replace(form=form, has_space=True) for form in forms if form]
        if words and not re.search(r"\s|\w\w", fragment.form[-1:] + following.form[:1]):
            words[-1] = words[-1]._replace(has_space=False)
    return words


def _iter_passages(stream: IO[bytes], name: str, options: CorpusReadState) -> Iterator[Passage]:
    tei = TeiParser(options)
    try:
        while data := stream.read(BLOCK_BYTES):
            tei.parser.Parse(data)
            yield from tei.passages
            tei.passages.clear()
        tei.parser.Parse(b"", True)
    except expat.ExpatError as error:
        cause = f"not well-formed XML ({expat.ErrorString(error.code)})"
        raise LexdiffError(f"{name}, line {error.lineno}: {cause}") from None
    yield from tei.passages


def read_tei(stream: IO[bytes], name: str, options: CorpusReadState) -> Iterator[BlockLoader]:
    """Return the blocks of the TEI `stream`. Each `<text>` is a document."""
    return batch_passages(_iter_passages(stream, name, options))
