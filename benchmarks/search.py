"""`lexdiff usages`: its sentences and lemmas against the PUD treebanks, and its speed."""

import os
import re
import subprocess
import textwrap
import time
from bisect import bisect_right
from collections import Counter
from itertools import accumulate, batched

import conllu
import numpy as np

import lexdiff
from change import WORDS
from lexdiff.progress import suppress_progress
from lexdiff.text.lemmatizer import normalize_spelling
from lexdiff.text.stopwords import ENGLISH_STOPWORDS
from timing import BIN, print_header, print_row

LEMMA_COUNT, WIDTH, SENTENCES_PER_PARAGRAPH = 300, 72, 4
CONTENT_TAGS = ("NOUN", "VERB", "ADJ")


def remove_separators(text):
    return re.sub(r"[\s-]", "", text)


def read_treebank(path, language):
    """Return the sentences, the most frequent content lemmas, and their (lemma, sentence) pairs."""
    sentences, counts, pairs = conllu.parse(path.read_text()), Counter(), set()
    for index, sentence in enumerate(sentences):
        for token in sentence:
            lemma = normalize_spelling(token["lemma"].replace("#", ""), language)
            pairs.add((lemma.lower(), index))
            counts[lemma] += token["upos"] in CONTENT_TAGS and lemma.isalpha()
    lemmas = [lemma for lemma, _ in counts.most_common(LEMMA_COUNT)]
    keys = set(map(str.lower, lemmas))
    texts = [" ".join(sentence.metadata["text"].split()) for sentence in sentences]
    return texts, lemmas, {pair for pair in pairs if pair[0] in keys}


def score_treebank(path, text_path):
    """Return the share of whole sentences, the precision and the recall."""
    texts, lemmas, expected = read_treebank(path, language := path.name[:2])
    separator = "" if language == "zh" else " "
    batches = list(batched(texts, SENTENCES_PER_PARAGRAPH, strict=True))
    paragraphs = [textwrap.fill(separator.join(batch), WIDTH) + "\n\n" for batch in batches]
    text_path.write_text("".join(paragraphs))
    with suppress_progress():
        usages = lexdiff.usages({"all": text_path}, lemmas, len(texts), language)
    last_lines, found = list(accumulate(text.count("\n") for text in paragraphs)), set()
    for usage in usages.itertuples():
        batch_index = bisect_right(last_lines, usage.line)
        parts = list(map(remove_separators, batches[batch_index]))
        offset = "".join(parts).index(remove_separators(usage.sentence))
        offset += len(remove_separators(usage.sentence[: usage.start]))
        index = bisect_right(list(accumulate(map(len, parts))), offset)
        found.add((usage.lemma, SENTENCES_PER_PARAGRAPH * batch_index + index))
    correct_count = len(found & expected)
    whole_share = usages["sentence"].isin(texts).mean()
    return whole_share, correct_count / len(found), correct_count / len(expected)


def measure_search(inputs):
    print_header("Language", "Whole sentences", "Precision", "Recall")
    rows = []
    for path in sorted((inputs.mirror / "pud").glob("*.conllu")):
        rows.append(score_treebank(path, inputs.scratch / "wrapped.txt"))
        print_row(path.name[:2], *rows[-1])
    print_row("Mean", *np.mean(rows, axis=0))


def list_frequent_words(paths, count):
    counts = Counter(
        word for path in paths for word in re.findall(r" ([a-z]{3,})\b", path.read_text())
    )
    return [word for word, _ in counts.most_common() if word not in ENGLISH_STOPWORDS][:count]


def measure_search_speed(inputs):
    print_header("Words", "Usages", "Seconds", "CPU seconds")
    words_path, output_path = inputs.scratch / "words.txt", inputs.scratch / "usages.csv"
    for words in (WORDS, list_frequent_words(inputs.wikipedia[:10], 5000)):
        words_path.write_text("\n".join(words))
        corpus, start = f"all={inputs.mirror / 'enwiki-2015'}", time.perf_counter()
        command = [
            BIN / "lexdiff",
            "usages",
            corpus,
            "--words",
            words_path,
            "-o",
            output_path,
            "-q",
        ]
        _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        assert status == 0
        seconds, row_count = time.perf_counter() - start, output_path.read_bytes().count(b"\n") - 1
        cpu_seconds = usage.ru_utime + usage.ru_stime
        print_row(f"{len(words):,}", row_count, seconds, cpu_seconds)
