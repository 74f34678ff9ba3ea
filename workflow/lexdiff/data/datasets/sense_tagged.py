"""Derive graded training pairs from sense-tagged text: SemCor, NOAD senses, WordNet's examples."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import batched, combinations
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from lexdiff.data.datasets.files import DatasetFiles
from lexdiff.data.datasets.glossary import open_wordnet
from lexdiff.data.datasets.targets import find_lemma_span
from lexdiff.data.datasets.usages import Pair, Usage
from lexdiff.errors import LexdiffError
from lexdiff.io.archives import ArchiveEntry
from lexdiff.text.lemmas import normalize_pos
from lexdiff.text.normalization import normalize_lemma

GROUP_SIZE = 6  # usages within a group are all paired with each other
MAX_GROUPS_PER_LEMMA = 4
MAX_EXAMPLES_PER_LEMMA = 30  # in WordNet, since the number of pairs is quadratic
POS_BY_SYNSET_TYPE = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}

NOAD_SENTENCE_BREAKS = ("SENTENCE_BREAK", "PARAGRAPH_BREAK")

type Sense = tuple[str, str]  # a coarse class of senses, and the sense within it
type TaggedUsage = tuple[Usage, Sense]


def _sample_pairs(tagged_usages: Iterable[TaggedUsage]) -> list[Pair]:
    """Sample pairs of each polysemous lemma, rated 3 for one sense, 1 for one class, else 0."""
    usages_by_lemma: dict[str, list[TaggedUsage]] = defaultdict(list)
    for usage, sense in tagged_usages:
        usages_by_lemma[usage.lemma].append((usage, sense))
    rng, pairs = random.Random(0), []
    for usages in usages_by_lemma.values():
        if len(sense_counts := Counter(sense for _, sense in usages)) < 2:
            continue
        # Rare senses get more weight, or most groups would contain only the most frequent sense.
        usages.sort(key=lambda tagged: rng.expovariate(sense_counts[tagged[1]] ** -0.5))
        rng.shuffle(sample := usages[: GROUP_SIZE * MAX_GROUPS_PER_LEMMA])
        for group in batched(sample, GROUP_SIZE, strict=False):
            for (first, sense1), (second, sense2) in combinations(group, 2):
                rating = 3 if sense1 == sense2 else float(sense1[0] == sense2[0])
                pairs.append((first, second, rating))
    return pairs


def is_first_semcor_file(dataset: DatasetFiles, file: ArchiveEntry) -> bool:
    """Return whether `file` represents a SemCor directory, which is read as a whole."""
    is_first = file == dataset.by_directory[file.path.parent][0]
    return is_first and any("<contextfile" in line for line in dataset.read_head(file)[:1])


def _parse_semcor(source: str) -> Iterator[TaggedUsage]:
    for sentence in re.findall(r"<s .*?</s>", source, re.DOTALL):
        text, targets = "", []
        for tag, attributes, word in re.findall(r"<(wf|punc)([^>]*)>([^<]*)<", sentence):
            word = word.replace("_", " ").replace("``", '"').replace("''", '"')
            if text and not re.fullmatch(r"[.,;:!?)]|'\w+|n't", word):
                text += " "
            sense = re.search(r" lemma=([a-z]+) wnsn=[1-9]\d* lexsn=([^ ;]+)( |$)", attributes)
            if tag == "wf" and sense and " pn=" not in attributes:
                targets.append((len(text), len(text + word), sense[1], sense[2]))
            text += word
        for start, end, lemma, key in targets:
            # A sense key starts with its type and lexicographer file, such as verbs of motion.
            yield Usage(text, start, end, lemma, POS_BY_SYNSET_TYPE[key[0]]), (key[:4], key)


def read_semcor(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Sample pairs from all SemCor files in the directory of `file`."""
    dataset.used_files.update(files := dataset.by_directory[file.path.parent])
    return _sample_pairs(usage for other in files for usage in _parse_semcor(other.read_text()))


def _iter_noad_files(dataset: DatasetFiles) -> Iterator[ArchiveEntry]:
    for file in dataset.files:
        if any("<SimpleWsdDoc" in line for line in dataset.read_head(file)):
            yield file


def is_first_noad_file(dataset: DatasetFiles, file: ArchiveEntry) -> bool:
    """Return whether `file` represents the NOAD-tagged files of `dataset`, read as a whole."""
    return file.path.suffix.lower() == ".xml" and file == next(_iter_noad_files(dataset), None)


def _parse_noad(file: ArchiveEntry) -> Iterator[TaggedUsage]:
    sentences: list[list[dict[str, str]]] = [[]]
    try:
        with file.open() as stream:
            root = ElementTree.parse(stream)
    except ElementTree.ParseError as error:
        raise LexdiffError(f"{file.name}: invalid XML ({error})") from None
    for element in root.iter("word"):
        if element.get("break_level") in NOAD_SENTENCE_BREAKS:
            sentences.append([])
        sentences[-1].append(element.attrib)
    for sentence in sentences:
        text, targets = "", []
        for word in sentence:
            text += " " * bool(text and word.get("break_level") != "NO_BREAK")
            start, text = len(text), text + word.get("text", "")
            if {"text", "lemma", "sense"} <= word.keys():
                targets.append((start, len(text), word))
        for start, end, word in targets:
            lemma, pos = normalize_lemma(word["lemma"]), normalize_pos(word.get("pos", ""))
            entry, _, sense = word["sense"].rpartition(".")  # an entry is one homograph
            yield Usage(text, start, end, lemma, pos), (entry, sense)


def read_noad(dataset: DatasetFiles, _: ArchiveEntry) -> list[Pair]:
    """Sample pairs from all files of `dataset` that have New Oxford American Dictionary senses."""
    dataset.used_files.update(files := list(_iter_noad_files(dataset)))
    return _sample_pairs(usage for file in files for usage in _parse_noad(file))


def _score_synsets(first: Any, second: Any) -> float:
    """Return 3 for one synset, 2 for neighbours, 1 for one lexicographer file, else 0."""

    def get_neighbours(synset: Any) -> set[Any]:
        return {synset, *synset.hypernyms(), *synset.verb_groups(), *synset.similar_tos()}

    if first == second:
        return 3
    if get_neighbours(first) & get_neighbours(second):
        return 2
    return float(first.lexname() == second.lexname())


def read_wordnet_examples(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Pair the example sentences of each lemma in the WordNet directory that contains `file`."""
    examples: dict[tuple[str, str], list[tuple[Usage, Any]]] = defaultdict(list)
    dataset.used_files.update(dataset.files)
    for synset in open_wordnet(Path(file.name).parent).all_synsets():
        pos = synset.pos().replace("s", "a")
        for text in synset.examples():
            for lemma in filter(str.isalpha, map(str.lower, synset.lemma_names())):
                usages = examples[lemma, pos]
                with suppress(ValueError):  # an example contains only some of its synset's lemmas
                    span = find_lemma_span(text, lemma, pos, "")
                    usages.append((Usage(*span, lemma, pos), synset))
    return [
        (first, second, _score_synsets(synset1, synset2))
        for usages in examples.values()
        for (first, synset1), (second, synset2) in combinations(usages[:MAX_EXAMPLES_PER_LEMMA], 2)
    ]
