"""Find and load the stop list that a user chose, or that of the usages' language."""

from collections.abc import Iterable
from pathlib import Path

from lexdiff.errors import LexdiffError
from lexdiff.paths import expand_paths
from lexdiff.progress import logger
from lexdiff.text.stopwords import get_stopword_source, load_stopwords, resolve_stop_list


def find_stopword_files(choice: str) -> list[Path]:
    """Return the files of the stop list `choice`. One of NLTK's is downloaded on first use."""
    if source := get_stopword_source(choice):
        from lexdiff.data.sources.cache import get_cached_source  # slow to import

        return [get_cached_source(source)]
    return [] if choice in ("english", "none") else expand_paths([choice])


def load_language_stopwords(languages: Iterable[str]) -> frozenset[str]:
    """Return the union of the stop lists of the codes `languages`."""
    words: frozenset[str] = frozenset()
    for language in languages:
        if (choice := resolve_stop_list("auto", language)) == "none":
            logger.warning(f"there is no stop list for {language}. Set `stopwords`.")
        try:
            words |= load_stopwords(choice, find_stopword_files(choice))
        except LexdiffError as error:
            hint = (
                f"This is the stop list for {language}. Or set `stopwords` to a file, or to none."
            )
            raise LexdiffError(f"{error}\n{hint}") from None
    return words
