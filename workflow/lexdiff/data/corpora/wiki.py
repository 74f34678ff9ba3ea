"""Read Wikipedia in any language, from MediaWiki dumps or from WikiExtractor's output."""

import html
import re
from collections.abc import Iterator
from functools import partial
from typing import IO, Any
from xml.etree import ElementTree

from lexdiff.data.corpora.blocks import (
    ROWS_PER_BLOCK,
    BlockLoader,
    CorpusReadState,
    Passage,
    split_blocks,
)
from lexdiff.errors import LexdiffError

# Separate patterns have literal prefixes, which `re` finds twice as fast as an alternation.
EXTRACTOR_MARKUP_PATTERNS = [
    re.compile(r"<(?:doc [^\n]*|/?[a-z]{1,16}(?: [\w-]+=[^<>\n]*| )?/?>)"),
    *map(re.compile, (r"__[A-Z]+__", r"formula_\d+", r"codice_\d+")),
]
DOCUMENT_TITLE = re.compile(r'<doc [^\n]*?title="([^\n]*?)"(?: \w+="|>)')
BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
MEDIA_FILE = re.compile(r"(?i)\.(jpe?g|png|svg|gif|tiff?|webp|webm|og[agv]|pdf|mp3|wav|mid|djvu)$")
LANGUAGE_PREFIX = re.compile(r"([a-z]{2,3}(-[a-z]+)*|simple):")
UNPARSED_MARKUP = re.compile(r"'{2,}|__[^\W\d_a-z][^\W\da-z]*__|\{\{|\}\}|</?\w+[^<>\n]*>")
NON_PROSE_TAGS = """
    ref references table math chem ce gallery imagemap timeline score graph source syntaxhighlight
    templatedata mapframe hiero
""".split()
# These tags can occur inside a word.
INLINE_TAGS = "b i u s em strong span font small big sub sup abbr nowiki".split()
# In addition to the names that a dump declares, which in Chinese and Japanese are the English ones
HIDDEN_NAMESPACES = "file image category 分类 分類 文件 檔案 图像 圖像 カテゴリ ファイル 画像"
HIDDEN_NAMESPACE_KEYS = ("6", "14")  # File and Category


def clean_extracted_text(text: str) -> str:
    """Remove the tags and placeholders that WikiExtractor leaves in `text`."""
    if not BARE_AMPERSAND.search(text):  # only some versions escape the text
        text = html.unescape(text)
    for pattern in EXTRACTOR_MARKUP_PATTERNS:
        text = pattern.sub(" ", text)
    return text


def read_wikiextractor(
    stream: IO[bytes], name: str, options: CorpusReadState
) -> Iterator[BlockLoader]:
    """Return the blocks of WikiExtractor's output in `stream`. Each `<doc>` is a document."""

    def parse_block(source: str, line: int) -> list[Passage]:
        texts = clean_extracted_text(source.replace("</doc>", "\0")).split("\0")
        passages: list[Passage] = []
        for text, article in zip(texts, source.split("</doc>"), strict=False):
            title = DOCUMENT_TITLE.search(article)
            columns = {"title": html.unescape(title[1])} if title else {}
            is_first = bool(passages) or line == 1
            passages.append(Passage(text, is_first, "paragraphs", [(0, line)], columns=columns))
            line += article.count("\n")
        return passages

    delimiters = (b"</doc>\n", b"\n") if options.is_search else (b"\n",)
    return split_blocks(stream, name, parse_block, delimiters)


def _simplify_markup(page: str) -> str:
    """Unindent tables and keep the first of Chinese variants, as the parser supports neither."""
    page = re.sub(r"(?m)^:+ *(?=\{\|)", "", page)
    return re.sub(r"-\{(?:\w\|)?(?:[a-z-]+:)?([^;{}]*)[^{}]*\}-", r"\1", page)


def _iter_prose(markup: Any, hidden_namespaces: set[str]) -> Iterator[str]:
    """Yield the visible running text of `markup`, without links into `hidden_namespaces`."""
    for node in markup.nodes if markup else ():
        match type(node).__name__:
            case "Text":
                yield UNPARSED_MARKUP.sub(lambda mark: "" if mark[0][0] == "'" else " ", node.value)
            case "HTMLEntity":
                yield node.normalize()
            case "Heading" | "ExternalLink":
                yield from _iter_prose(node.title, hidden_namespaces)
            case "Wikilink":
                title = str(node.title).strip()
                prefix, colon, _ = title.partition(":")
                is_hidden = prefix.strip().lower() in hidden_namespaces or MEDIA_FILE.search(title)
                is_interlanguage = LANGUAGE_PREFIX.match(title) and not node.text
                if not (colon and (is_hidden or is_interlanguage)):
                    yield from _iter_prose(node.text or node.title, hidden_namespaces)
            case "Tag":
                tag = str(node.tag).lower()
                yield (padding := "" if tag in INLINE_TAGS else " ")
                if tag not in NON_PROSE_TAGS:
                    yield from _iter_prose(node.contents, hidden_namespaces)
                yield padding
            case "Template":
                yield " "


def read_mediawiki(stream: IO[bytes], name: str, options: CorpusReadState) -> Iterator[BlockLoader]:
    """Yield blocks with the newest revision of each article in `stream`, without redirects."""
    import mwparserfromhell  # slow to import

    def parse_page(title: str, markup: str) -> Passage:
        tree = mwparserfromhell.parse(_simplify_markup(markup), skip_style_tags=True)
        return Passage("".join(_iter_prose(tree, hidden_namespaces)), columns={"title": title})

    def parse_pages(pages: list[tuple[str, str]]) -> list[Passage]:
        return [parse_page(*page) for page in pages]

    pages: list[tuple[str, str]] = []
    hidden_namespaces = set(HIDDEN_NAMESPACES.split())
    newest_timestamp = newest_text = ""
    try:
        events = ElementTree.iterparse(stream, ("start", "end"))
        _, root = next(events)
        for event, element in events:
            tag = element.tag.rpartition("}")[2] if event == "end" else ""
            if tag == "namespace" and element.get("key") in HIDDEN_NAMESPACE_KEYS:
                hidden_namespaces.add(str(element.text).lower())
            elif tag == "revision":
                if (timestamp := element.findtext("{*}timestamp", "")) >= newest_timestamp:
                    newest_timestamp, newest_text = timestamp, element.findtext("{*}text", "")
                element.clear()
            elif tag == "page":
                if element.findtext("{*}ns", "0") == "0" and element.find("{*}redirect") is None:
                    pages.append((element.findtext("{*}title", ""), newest_text))
                root.clear()
                newest_timestamp = newest_text = ""
                if len(pages) == ROWS_PER_BLOCK:
                    yield partial(parse_pages, pages)
                    pages = []
    except ElementTree.ParseError as error:
        raise LexdiffError(f"{name}: not a well-formed MediaWiki dump ({error})") from None
    yield partial(parse_pages, pages)
