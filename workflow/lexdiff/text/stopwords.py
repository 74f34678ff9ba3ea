"""Stop lists: the built-in English one, NLTK's, and users' files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lexdiff.io.archives import iter_entries
from lexdiff.io.files import parse_json
from lexdiff.paths import expand_paths
from lexdiff.progress import logger
from lexdiff.text.normalization import fold_case

# English function words by class. The last group is the fragments of tokenised contractions.
ENGLISH_STOPWORDS = frozenset(
    """
    a an the this that these those each every either neither some any no all both another other
    such much many more most few less several own same

    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    who whom whose which what whoever whatever whichever when where why how here there

    about above across after against along among around at before behind below beside between
    beyond by down during except for from in into of off on onto out over per since through
    throughout to toward towards under until up upon via with within without

    and or but nor so yet as if because although though unless whether while whereas than

    be am is are was were been being have has had having do does did doing
    can cannot could may might must shall should will would ought

    not also again just only too very then thus once now

    s t d m n ll re ve ca wo ain aren couldn didn doesn don hadn hasn haven isn mustn needn
    shan shouldn wasn weren wouldn
    """.split()
)

# NLTK's lists, by language code. The choice `nltk` selects its English list.
NLTK_LANGUAGES = dict(
    entry.split(":")
    for entry in """
    ar:arabic az:azerbaijani eu:basque bn:bengali ca:catalan zh:chinese da:danish nl:dutch
    fi:finnish fr:french de:german el:greek he:hebrew hi-Latn:hinglish hu:hungarian id:indonesian
    it:italian kk:kazakh ne:nepali nb:norwegian nn:norwegian pt:portuguese ro:romanian ru:russian
    sl:slovene es:spanish sv:swedish tg:tajik tr:turkish
    """.split()
)


def resolve_stop_list(choice: str, language: str = "en") -> str:
    """Return `choice`, or for `auto` the name of the stop list of the code `language`."""
    default = "english" if language == "en" else NLTK_LANGUAGES.get(language, "none")
    return default if choice == "auto" else choice


def get_stopword_source(choice: str) -> str | None:
    """Return the catalogue source of the stop list `choice`. A local file takes precedence."""
    if (choice != "nltk" and choice.lower() not in NLTK_LANGUAGES.values()) or Path(
        choice
    ).is_file():
        return None
    return "stopwords" if choice == "nltk" else "stopwords-by-language"


def _parse_stopwords(text: str) -> Iterator[str]:
    """Yield the words of a JSON array, or of text separated by whitespace, commas or semicolons.

    Words may be quoted. `#` and `|` start comments.
    """
    if text.lstrip().startswith('["'):
        text = " ".join(map(str, parse_json(text, "The stop list")))
    for entry in fold_case(re.sub(r"(?m)(^|\s)[#|]+[ \t].*", "", text)).split():
        yield entry
        yield from filter(None, (part.strip("\"'[]") for part in re.split("[,;]", entry)))


def load_stopwords(choice: str, paths: Sequence[Path] = ()) -> frozenset[str]:
    """Return the stop list `choice`: `english`, `none`, or else the words in `paths`.

    `paths` are the user's files, or the download that `get_stopword_source` names.
    """
    if choice in ("english", "none"):
        return ENGLISH_STOPWORDS if choice == "english" else frozenset()
    entries = (entry for path in expand_paths(paths) for entry in iter_entries(path))
    if get_stopword_source(choice) == "stopwords-by-language":
        entries = (entry for entry in entries if entry.path.name == choice.lower())
    words = frozenset(word for entry in entries for word in _parse_stopwords(entry.read_text()))
    if not words:
        logger.warning(f"the stop list {choice} is empty")
    return words
