"""The benchmarks' texts and pairs, made from a mirror when they are first asked for."""

import re
import shutil
from functools import cache

import pandas as pd

from lexdiff.config.catalogue import load_catalogue
from lexdiff.data.corpora.preparation import prepare_corpus
from lexdiff.data.datasets.readers import read_pairs
from lexdiff.io.cache import get_cache_directory
from lexdiff.paths import expand_paths

ENDINGS = [f"{end} ".encode() for end in "e d s ng on er an a i o l y t".split()]


def rename_words(text, number):
    """The words with some common endings become new words."""
    for ending in ENDINGS if number else ():
        text = text.replace(ending, b"%s%s " % (ending[:-1], _encode_as_letters(number)))
    return text


def _encode_as_letters(number):
    return bytes(ord("a") + int(digit) for digit in str(number))  # gensim would drop digits


class Inputs:
    def __init__(self, mirror, scratch):
        self.mirror, self.scratch = mirror, scratch
        self.wikipedia = expand_paths([mirror / "enwiki-2015/text/AA"])  # 100 files of 1 MB
        self.files, self.corpus = cache(self._list_files), cache(self._load_corpus)

    def create_directory(self, name):
        shutil.rmtree(path := self.scratch / name, ignore_errors=True)
        path.mkdir()
        return path

    def clear_usage_cache(self):
        """Delete the usage vectors that earlier commands cached."""
        shutil.rmtree(get_cache_directory() / "usages", ignore_errors=True)

    def _list_files(self, name):
        match name:
            case "Wikipedia":
                return self.wikipedia
            case "one file":
                return self.wikipedia[:1]
            case "tweets":
                return expand_paths([self.mirror / "tweeteval/**/*_text.txt"])
            case "one endless line":
                words = b"".join(path.read_bytes() for path in self.wikipedia[:40]).split()
                text = b" ".join(word for word in words if b"<" not in word)
            case "a million words":
                text = b"".join(
                    rename_words(p.read_bytes(), n) for n, p in enumerate(self.wikipedia)
                )
        (path := self.scratch / f"{name}.txt").write_bytes(text)
        return [path]

    def build_corpus(self, name, directory):
        return prepare_corpus(directory, self.files(name), "tweet" if name == "tweets" else "text")

    def _load_corpus(self, name):
        return self.build_corpus(name, self.scratch / name)

    def load_dataset(self, name):
        return read_pairs(expand_paths([self.mirror / name]), parts=load_catalogue()[name].parts)

    def write_pairs_file(self, count):
        """Stretches of 20 words from Wikipedia, none used twice, with the eleventh as target."""
        text = "".join(path.read_text() for path in self.wikipedia[:30])
        words = re.sub(r"<.*>|[][]", "", text).split()
        parts = (words[start : start + 20] for start in range(0, 40 * count, 20))
        usages = [" ".join([*part[:10], f"[[{part[10]}]]", *part[11:]]) for part in parts]
        frame = pd.DataFrame({"lemma": "any", "sentence1": usages[::2], "sentence2": usages[1::2]})
        frame.to_csv(path := self.scratch / f"{count} pairs.csv", index=False)
        return path
