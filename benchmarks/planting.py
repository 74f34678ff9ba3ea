"""Corpora in which some words take over other words' usages, in known documents."""

import re
from collections import Counter

import numpy as np
import pandas as pd
from lemminflect import getAllLemmas

from lexdiff.text.stopwords import ENGLISH_STOPWORDS

PLANTED_COUNT = 20


def read_articles(paths):
    """Return a DataFrame with the text of each article in WikiExtractor's `paths`."""
    texts = (re.findall(r"(?s)<doc .*?>\n(.*?)</doc>", path.read_text()) for path in paths)
    return pd.DataFrame({"text": [text for file_texts in texts for text in file_texts]})


def read_speeches(directory):
    """Return a DataFrame with the year and text of each speech in `directory`."""
    rows = [(int(path.name[:4]), path.read_text()) for path in sorted(directory.glob("*.txt"))]
    return pd.DataFrame(rows, columns=["year", "text"])


def list_nouns(texts, min_count, max_count):
    """Return the singular nouns in lower case that have between these counts in `texts`."""
    counts = Counter(word for text in texts for word in re.findall(r"[\w-]+", text))
    return sorted(
        word
        for word, count in counts.items()
        if min_count <= count <= max_count
        and word.islower()
        and len(word) > 3
        and word not in ENGLISH_STOPWORDS
        and count > counts[word.title()]
        and getAllLemmas(word).get("NOUN") == (word,)
    )


def plant_word(texts, word, donor, rng):
    """Return `texts` with `donor` respelt as `word` about as often as `word` occurs."""

    def count_matches(pattern):
        return sum(len(pattern.findall(text)) for text in texts if pattern.pattern[:3] in text)

    word_pattern, donor_pattern = (
        re.compile(rf"{w}(?<![\w-]{w})(s?)(?![\w-])") for w in (word, donor)
    )
    rate = count_matches(word_pattern) / max(1, count_matches(donor_pattern))
    return [
        donor_pattern.sub(lambda match: word + match[1] if rng.random() < rate else match[0], text)
        for text in texts
    ]


def choose_words(texts, counts, seed):
    """Return pairs of a noun with `counts` (from, to) in `texts`, and a more frequent donor."""
    rng = np.random.default_rng(seed)
    nouns = list_nouns(texts, *counts), list_nouns(texts, counts[1] + 1, 10 * counts[1])
    return list(
        zip(*(rng.choice(n, PLANTED_COUNT, replace=False).tolist() for n in nouns), strict=True)
    )


def split_articles(articles, seed):
    """Return `articles` with a random `group`, a or b, for each."""
    return articles.assign(group=np.random.default_rng(seed).choice([*"ab"], len(articles)))


def plant_in_articles(articles, seed):
    """Return `articles` in two groups, and the words of which half the usages in b are new."""
    frame, rng = split_articles(articles, seed), np.random.default_rng(seed)
    texts = frame["text"][is_later := frame["group"] == "b"].tolist()
    for word, donor in (pairs := choose_words(articles["text"], (100, 1000), seed)):
        texts = plant_word(texts, word, donor, rng)
    frame.loc[is_later, "text"] = texts
    return frame, [word for word, _ in pairs]


def plant_in_speeches(speeches, period, seed):
    """Return `speeches` and, for some words, the first year from which half their usages are new.

    Each word and its donor occur in every period from 1800 on.
    """
    frame, rng, years = speeches.copy(), np.random.default_rng(seed), {}
    by_period = frame[frame["year"] >= 1800].groupby(frame["year"] // period)["text"]
    nouns = [
        sorted(set.intersection(*(set(list_nouns(texts, *counts)) for _, texts in by_period)))
        for counts in ((6, 60), (30, 10_000))
    ]
    words = rng.choice(nouns[0], PLANTED_COUNT, replace=False).tolist()
    for word, donor in zip(words, rng.permutation(sorted({*nouns[1]} - {*words})), strict=False):
        years[word] = first_year = int(rng.choice(range(1840, 2000, period)))
        for _, rows in frame[frame["year"] >= first_year].groupby(frame["year"] // period):
            frame.loc[rows.index, "text"] = plant_word(rows["text"], word, donor, rng)
    return frame, years
