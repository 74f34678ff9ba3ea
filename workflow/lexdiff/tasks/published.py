"""Published scores: those of the two reproduced papers, and the best known for each benchmark."""

from typing import NamedTuple

ORIGINAL, TWITTER = "original", "twitter"

# King & Cook 2017, Table 1: (D, W) -> rho on ORIGINAL and on TWITTER
_TABLE1 = {
    (50, 2): (0.251, 0.246),
    (50, 5): (0.262, 0.272),
    (50, 8): (0.286, 0.282),
    (100, 2): (0.267, 0.248),
    (100, 5): (0.273, 0.253),
    (100, 8): (0.273, 0.298),
    (300, 2): (0.275, 0.266),
    (300, 5): (0.279, 0.295),
    (300, 8): (0.281, 0.300),
}
TABLE1: dict[tuple[str | None, int, int], float] = {
    (dataset, *cell): rho
    for cell, rhos in _TABLE1.items()
    for dataset, rho in zip((ORIGINAL, TWITTER), rhos, strict=True)
}
BASELINES = {ORIGINAL: ("Lui et al. 2012", 0.202), TWITTER: ("Gella et al. 2013", 0.29)}

# King & Cook 2017, Table 2: unsupervised, all, lemma
TABLE2: dict[tuple[str | None, str], tuple[float, ...]] = {
    (ORIGINAL, "word2vec"): (0.281, 0.435, 0.220),
    (ORIGINAL, "glove"): (0.218, 0.410, 0.230),
    (ORIGINAL, "skip-thoughts"): (0.177, 0.436, 0.099),
    (ORIGINAL, "context2vec"): (0.302, 0.417, 0.172),
    (TWITTER, "word2vec"): (0.300, 0.384, 0.196),
    (TWITTER, "glove"): (0.122, 0.314, 0.134),
    (TWITTER, "skip-thoughts"): (0.095, 0.360, 0.058),
    (TWITTER, "context2vec"): (0.122, 0.193, 0.067),
}

# Mao et al. 2018, Tables 2 to 4: precision, recall and F1 of class 1, of class 0, and mean F1
ATTRIBUTES: dict[tuple[str, str, str], tuple[float, ...]] = {
    ("validation", "cbow", "cct"): (0.56, 0.46, 0.51, 0.54, 0.64, 0.59, 0.55),
    ("validation", "cbow", "ttc"): (0.57, 0.45, 0.50, 0.55, 0.66, 0.60, 0.55),
    ("validation", "cbow", "ccc"): (0.50, 0.37, 0.43, 0.50, 0.63, 0.56, 0.49),
    ("validation", "cbow", "ttt"): (0.50, 0.30, 0.37, 0.50, 0.70, 0.58, 0.48),
    ("validation", "skipgram", "cct"): (0.54, 0.38, 0.45, 0.52, 0.68, 0.59, 0.52),
    ("validation", "skipgram", "ttc"): (0.55, 0.47, 0.51, 0.54, 0.62, 0.58, 0.54),
    ("validation", "skipgram", "ccc"): (0.52, 0.33, 0.40, 0.51, 0.70, 0.59, 0.49),
    ("validation", "skipgram", "ttt"): (0.53, 0.41, 0.46, 0.52, 0.64, 0.57, 0.52),
    ("test", "cbow", "cct"): (0.54, 0.56, 0.55, 0.63, 0.62, 0.63, 0.59),
    ("test", "cbow", "ttc"): (0.54, 0.53, 0.53, 0.62, 0.63, 0.63, 0.58),
    ("test", "cbow", "ccc"): (0.50, 0.47, 0.49, 0.59, 0.62, 0.61, 0.55),
    ("test", "cbow", "ttt"): (0.49, 0.39, 0.44, 0.58, 0.67, 0.62, 0.53),
    ("test", "skipgram", "cct"): (0.52, 0.50, 0.51, 0.61, 0.63, 0.62, 0.56),
    ("test", "skipgram", "ttc"): (0.52, 0.56, 0.54, 0.62, 0.59, 0.60, 0.57),
    ("test", "skipgram", "ccc"): (0.50, 0.43, 0.46, 0.59, 0.65, 0.62, 0.54),
    ("test", "skipgram", "ttt"): (0.51, 0.51, 0.51, 0.60, 0.61, 0.61, 0.56),
    ("validation", "wordnet", ""): (0.66, 0.24, 0.36, 0.53, 0.87, 0.66, 0.51),
    ("test", "wordnet", ""): (0.66, 0.26, 0.37, 0.60, 0.89, 0.71, 0.54),
    ("validation", "cbow+wordnet", "cct"): (0.57, 0.53, 0.55, 0.56, 0.59, 0.57, 0.56),
    ("test", "cbow+wordnet", "cct"): (0.58, 0.60, 0.59, 0.66, 0.65, 0.65, 0.62),
}


class PublishedScore(NamedTuple):
    """The score `value` that `source` reports for the system, or the human raters, `name`."""

    name: str
    value: float
    source: str
    is_human: bool = False


_TASK10, _COMEDI = "Krebs et al. 2018", "Schlechtweg et al. 2025"
_XL_DUREL, _XL_LEXEME = "Yadav & Schlechtweg 2025", "Periti & Tahmasebi 2024"
# The best scores found in the literature, by benchmark
PUBLISHED_SCORES = {
    "usim2": [PublishedScore("MirrorWiC-DeBERTa", 0.628, "Liu et al. 2021")],
    "rawc": [
        PublishedScore("GPT-4", 0.815, "Trott 2024"),
        PublishedScore("people", 0.79, "Trott & Bergen 2021", True),
    ],
    "wic": [PublishedScore("BERT-large", 0.655, "Pilehvar & Camacho-Collados 2019")],
    "comedi": [
        PublishedScore("XL-LEXEME", 0.580, _COMEDI),
        PublishedScore("Deep-Change", 0.656, _COMEDI),
        PublishedScore("XL-DURel", 0.667, _XL_DUREL),
    ],
    "comedi/english": [PublishedScore("XL-DURel", 0.734, _XL_DUREL)],
    "comedi/german": [PublishedScore("XL-DURel", 0.742, _XL_DUREL)],
    "comedi/swedish": [PublishedScore("XL-DURel", 0.688, _XL_DUREL)],
    "comedi/spanish": [PublishedScore("XL-DURel", 0.756, _XL_DUREL)],
    "comedi/norwegian": [PublishedScore("XL-DURel", 0.651, _XL_DUREL)],
    "comedi/russian": [PublishedScore("XL-DURel", 0.656, _XL_DUREL)],
    "comedi/chinese": [PublishedScore("XL-DURel", 0.444, _XL_DUREL)],
    "change/german": [PublishedScore("XL-LEXEME", 0.839, _XL_LEXEME)],
    "change/norwegian-1": [PublishedScore("XL-LEXEME", 0.659, _XL_LEXEME)],
    "change/norwegian-2": [PublishedScore("XL-LEXEME", 0.640, _XL_LEXEME)],
    "senses": [PublishedScore("XL-LEXEME", 0.300, _XL_LEXEME)],
    "task10": [
        PublishedScore("word2vec baseline", 0.61, _TASK10),
        PublishedScore("SUNNYNLP (winner)", 0.75, _TASK10),
        PublishedScore("people", 0.90, _TASK10, True),
    ],
}
USIM_NOTE = (
    "MirrorWiC (Liu et al. 2021) had no supervision, and GPT-4 (Trott 2024) was prompted and not "
    "tuned. The figure for people is their agreement (Trott & Bergen 2021)."
)
ATTRIBUTE_NOTE = (
    "The published figures are the task's (Krebs, Lenci & Paperno 2018), whose entrants had no "
    "large pretrained models."
)
