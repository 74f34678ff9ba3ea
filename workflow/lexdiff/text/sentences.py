"""Split a paragraph into sentences, and cut out the one around a target."""

import re
from bisect import bisect_left, bisect_right

import regex
import sentencex

MAX_CONTEXT_CHARACTERS = 1000  # on each side of a target; a longer sentence is truncated
# Full stops that sentencex takes for the end of a sentence: after an ordinal, or a title
FALSE_ENDS = {
    "de": regex.compile(
        r"(?ri)\b(d(er|ie|as|e[mns])|[aiu]m|zu[mr]|vom|beim|ins|bis|und|(s?ein|ihr)\w*|\w+en)"
        r" \d{1,3}\. $"
    ),
    "fr": regex.compile(r"(?r)\b(MM?|Mmes?|Mlles?|Mgr)\. $"),
}
_QUOTES = "\"“”„«»「」『』'‘’"
# Quotation marks, except an apostrophe within a word; and the spaces on which sentencex crashes
_SPACES = "\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
MASKED_CHARACTER = re.compile(rf"[{_QUOTES}{_SPACES}](?<!\w['’](?=\w))")
CLOSING_MARKS = re.compile(rf"[{_QUOTES}]*(?:\s»(?!\S))?(?:\s+|$)|[”’」』]*")
IDEOGRAPHIC_STOP = re.compile("。(?=\\d)")


def find_sentence_ends(paragraph: str, language: str) -> list[int]:
    """Return the offset at which each sentence of `paragraph` ends.

    sentencex splits nothing between quotation marks, so a speech would be one sentence, and an
    unpaired mark would join several. It therefore gets spaces in their place.
    """
    masked, ends, start = MASKED_CHARACTER.sub(" ", paragraph), [], 0
    for sentence in sentencex.segment(language, masked)[:-1]:
        stop, start = start + len(sentence.rstrip()), start + len(sentence)
        marks = CLOSING_MARKS.match(paragraph, stop)
        assert marks is not None
        following = masked[marks.end() : marks.end() + 1]
        # As in: "Why?" she asked.
        is_continued = marks[0].strip() and (following.islower() or following in ",;:)")
        if not (
            is_continued
            or (language in FALSE_ENDS and FALSE_ENDS[language].match(masked, 0, start))
        ):
            ends.append(marks.end())
    if "。" in paragraph:  # sentencex takes it for a decimal point before a digit
        ends = sorted([*ends, *(stop.end() for stop in IDEOGRAPHIC_STOP.finditer(paragraph))])
    return [*ends, len(paragraph)]


def extract_sentence(paragraph: str, ends: list[int], start: int, end: int) -> tuple[str, int, int]:
    """Return the sentence around `paragraph[start:end]`, and that target's offsets in it.

    `ends` are the result of `find_sentence_ends`.
    """
    index = bisect_right(ends, start)
    left, right = ends[index - 1] if index else 0, ends[bisect_left(ends, end)]
    if start - left > (limit := MAX_CONTEXT_CHARACTERS):
        left = max(start - limit, paragraph.find(" ", start - limit, start))
    if right - end > limit:
        space = paragraph.rfind(" ", end, end + limit)
        right = space if space >= 0 else end + limit
    before = paragraph[left:start].lstrip()
    sentence = before + paragraph[start:end] + paragraph[end:right].rstrip()
    return sentence, len(before), len(before) + end - start
