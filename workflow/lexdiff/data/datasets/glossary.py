"""Load word definitions from WordNet or from a user's table."""

import atexit
import shutil
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from lexdiff.io.tables import read_table
from lexdiff.text.normalization import normalize_lemma

Glossary = dict[str, list[str]]


@cache  # each call creates a copy that remains until exit
def open_wordnet(directory: Path) -> Any:
    """Return an NLTK reader for the WordNet database in `directory`."""
    import nltk  # slow to import
    from nltk.corpus.reader import WordNetCorpusReader

    class Reader(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self, version: str = "wordnet") -> None:
            """Prevent NLTK from loading a second WordNet to map other languages onto this one."""

        def open(self, file: str) -> Any:
            """Read an index with Python's own decoder, which halves the time to open WordNet."""
            is_index = file.startswith("index.")
            return (private_copy / file).open(encoding="utf-8") if is_index else super().open(file)

    # NLTK reads only under `nltk.data.path`, and rejects group-writable files, which are usual on
    # clusters. A private copy meets both conditions.
    private_copy = Path(tempfile.mkdtemp(prefix="lexdiff-wordnet-")).resolve()
    atexit.register(shutil.rmtree, private_copy, ignore_errors=True)
    for path in directory.iterdir():
        Path(shutil.copyfile(path, private_copy / path.name)).chmod(0o600)
    nltk.data.path.append(str(private_copy))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return Reader(str(private_copy), None)


def build_wordnet_glossary(directory: Path, words: Iterable[str]) -> Glossary:
    """Return the definitions, without examples, of `words` in the WordNet in `directory`."""
    wordnet = open_wordnet(directory)
    synsets = {word: wordnet.synsets(word.replace(" ", "_")) for word in words}
    return {word: [synset.definition() for synset in synsets[word]] for word in synsets}


def read_glossary(path: Path) -> Glossary:
    """Read the table `path`, which has the columns `word` and `definition` and a row per sense."""
    glossary: Glossary = defaultdict(list)
    for row in read_table(path, ("word", "definition")).parse_records(dict):
        glossary[normalize_lemma(row["word"])].append(row["definition"].strip())
    return dict(glossary)
