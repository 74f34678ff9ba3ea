"""Join hard-wrapped lines into paragraphs, with a map from offsets to the source's line numbers."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import regex

from lexdiff.text.lemmatizer import is_known_word
from lexdiff.text.normalization import UNSPACED

MIN_WIDTH, MAX_WIDTH = 20, 135
MIN_AMBIGUOUS_WIDTH = 45  # for a few lines that start with capitals, as names or sentences do
MAX_SAMPLE_SIZE = 2000
# With the next word, a wrapped line reaches the first share of the width, and a last line may not
# reach the second.
FULL_SHARE, SHORT_SHARE = 0.9, 0.7
TERMINATOR = r"[\p{Sentence_Terminal}…]"
SENTENCE_END = regex.compile(rf"(?r){TERMINATOR}[\p{{Pe}}\p{{Pf}}\p{{Pi}}\"'_ ]*$")
SENTENCE_MARK = regex.compile(rf"{TERMINATOR}(?![a-z\d])")
POST_MARK = regex.compile(r"(?<!\S)[@#]\w|https?://")
LIST_ITEM = regex.compile(r"[-*•–—] ")
BROKEN_WORD = regex.compile(r"(?r)(\w+)([-‐⸗¬\xad])\xad?$")
FIRST_WORD = regex.compile(r"\w*")
UNSPACED_PAIR = regex.compile(rf"(?:(?!\p{{Hangul}})[{UNSPACED}\u3001-\u303f\uff01-\uff65]){{2}}")
CONJUNCTIONS = ("and", "or", "und", "oder", "och", "og", "eller", "ja", "tai")  # pre- and post-war

type OffsetMap = list[tuple[int, int]]  # ascending offsets, with their line numbers


def _measure_extended_line(line: str, following: str) -> int:
    """Return the length that `line` would have with the first word of `following`."""
    return len(line) + 1 + len(following.split(maxsplit=1)[0])


def detect_wrap_width(lines: Sequence[str]) -> int:
    """Return the width at which `lines` were wrapped, or 0 if each line is its own record.

    Wrapped prose has punctuation, and its lines break mid-sentence where no more words would fit.
    """
    indices = range(0, len(lines) - 1, len(lines) // MAX_SAMPLE_SIZE + 1)
    pairs = [(lines[i], lines[i + 1]) for i in indices if lines[i] and lines[i + 1]]
    lengths = sorted(len(line) for pair in pairs for line in pair)
    if not pairs or (width := lengths[len(lengths) * 95 // 100]) > MAX_WIDTH:
        return 0
    count, text = len(pairs), "\n".join([*(line for line, _ in pairs), pairs[-1][1]])
    continuations = [second.lstrip() for first, second in pairs if not SENTENCE_END.match(first)]
    lowercase_count = sum(not line[0].isupper() for line in continuations)
    hyphen_count = sum(bool(BROKEN_WORD.match(a)) and b.lstrip()[0].islower() for a, b in pairs)
    full_count = sum(_measure_extended_line(*pair) > FULL_SHARE * width for pair in pairs)
    is_wrapped = hyphen_count > 0.05 * count or (
        width >= MIN_WIDTH
        and full_count >= 0.6 * count
        and len(continuations) >= 0.5 * count
        and (lowercase_count >= 0.2 * count or (count < 4 and width >= MIN_AMBIGUOUS_WIDTH))
        and len(SENTENCE_MARK.findall(text)) > 0.1 * count
        and len(POST_MARK.findall(text)) < 0.25 * (count + 1)
    )
    return width if is_wrapped else 0


def _is_compound(first: str, second: str, language: str) -> bool:
    """Return whether the hyphen between the word parts `first` and `second` is the author's."""
    if not (first[-1].isalpha() and second[:1].isalpha()) or first.isupper() != second.isupper():
        return True
    if second.istitle() or is_known_word(f"{first}-{second}", language):
        return True
    if is_known_word(first + second, language):
        return False
    # German writes its compounds as one word, and no dictionary has them all.
    return language != "de" and is_known_word(first, language) and is_known_word(second, language)


def _prepare_line(line: str, following: str, language: str) -> str:
    """Return `line` with the ending that joins it to `following`: a space, a hyphen or nothing."""
    if not (broken := BROKEN_WORD.match(line)):
        return line if UNSPACED_PAIR.match(line[-1] + following[0]) else f"{line} "
    first, hyphen = broken.groups()
    second = FIRST_WORD.findall(following)[0]
    if second in CONJUNCTIONS and not is_known_word(first + second, language):
        return f"{line} "
    is_kept = _is_compound(first, second, language) if hyphen in "-‐" else second.istitle()
    return line if is_kept and not line.endswith("\xad") else line[: broken.end(1)]


def join_lines(lines: Sequence[tuple[int, str]], language: str) -> tuple[str, OffsetMap]:
    """Join the numbered, non-blank `lines` of one paragraph, and undo their hyphenation."""
    text, offset_map = "", []
    for (number, line), (_, following) in pairwise([*lines, (0, "")]):
        offset_map.append((len(text), number))
        text += (
            _prepare_line(line.strip(), following.strip(), language) if following else line.strip()
        )
    return text, offset_map


def _ends_paragraph(line: str, following: str, width: int) -> bool:
    if not following:
        return True
    following, has_end = following.lstrip(), SENTENCE_END.match(line) or line.endswith(":")
    if _measure_extended_line(line, following) >= SHORT_SHARE * width or BROKEN_WORD.match(line):
        return bool(has_end and LIST_ITEM.match(following))
    return bool(has_end) or line.isupper() or not (following[0].islower() or line.endswith(","))


def unwrap_text(text: str, first_line: int, language: str) -> tuple[str, OffsetMap]:
    """Return `text`, which starts on `first_line`, with each paragraph on one line."""
    lines = list(map(str.rstrip, text.split("\n")))
    default_width = detect_wrap_width(lines)
    paragraphs, offset_map, offset, number = [], [], 0, first_line
    for has_text, group in groupby(lines, bool):
        block = list(group)
        width = has_text and len(block) > 1 and (detect_wrap_width(block) or default_width)
        if width:
            pending = []
            for index, (line, following) in enumerate(pairwise([*block, ""]), number):
                pending.append((index, line))
                if _ends_paragraph(line, following, width):
                    paragraph, line_starts = join_lines(pending, language)
                    offset_map += [(offset + start, line) for start, line in line_starts]
                    paragraphs.append(paragraph)
                    offset, pending = offset + len(paragraph) + 1, []
        elif has_text:
            offset_map.append((offset, number))
            paragraphs.append("\n".join(block))
            offset += len(paragraphs[-1]) + 1
        number += len(block)
    return "\n".join(paragraphs), offset_map
