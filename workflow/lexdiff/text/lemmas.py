"""The forms of an English word, which a lemmatiser cannot give.

It has one lemma for a word, so never finds `leave` in "left", and none for a word that is new.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cache, lru_cache

from lexdiff.errors import LexdiffError
from lexdiff.text.normalization import fold_case, map_dotless_i, normalize_lemma, normalize_text

_IRREGULAR = """
    be am is are was were been being; have has had; do does did done; go goes went gone
    bear bore borne born; beat beaten; become became; begin began begun; bend bent; bind bound
    bite bit bitten; blow blew blown; break broke broken; bring brought; build built; buy bought
    catch caught; choose chose chosen; come came; deal dealt; dig dug; draw drew drawn
    drink drank drunk; drive drove driven; eat ate eaten; fall fell fallen; feed fed; feel felt
    fight fought; find found; fly flew flown; forget forgot forgotten; freeze froze frozen
    get got gotten; give gave given; grind ground; grow grew grown; hang hung; hear heard
    hide hid hidden; hold held; keep kept; know knew known; lay laid; lead led; leave left
    lend lent; lie lay lain lying; light lit; lose lost; make made; mean meant; meet met; pay paid
    ride rode ridden; ring rang rung; rise rose risen; run ran; say said; see saw seen; seek sought
    sell sold; send sent; shake shook shaken; shine shone; shoot shot; show shown; sing sang sung
    sink sank sunk; sit sat; sleep slept; slide slid; speak spoke spoken; spend spent; spin spun
    spring sprang sprung; stand stood; steal stole stolen; stick stuck; strike struck stricken
    sweep swept; swim swam swum; swing swung; take took taken; teach taught; tear tore torn
    tell told; think thought; throw threw thrown; understand understood; wake woke woken
    wear wore worn; win won; wind wound; write wrote written; die dying; tie tying
    child children; foot feet; goose geese; man men; mouse mice; person people; tooth teeth
    woman women; bad worse worst; good better best; far farther further farthest furthest
"""
IRREGULAR = {
    words[0]: words[1:] for part in re.split("[;\n]", _IRREGULAR) if (words := part.split())
}


@cache
def list_english_forms(lemma: str, graded: bool = True) -> frozenset[str]:
    """`graded` adds -er and -est, which for a noun give other words, such as "corner"."""
    stem, endings = lemma, ("ed", "ing", "er", "est") if graded else ("ed", "ing")
    if lemma.endswith("e"):
        stem = lemma[:-1]
    elif re.search("[^aeiou]y$", lemma):
        stem = lemma[:-1] + "i"
    elif re.fullmatch("[^aeiou]*[aeiou][^aeiouwxy]", lemma):
        stem = lemma + lemma[-1]  # so that "baring" is no form of "bar"
    stems = [stem, lemma + lemma[-1]] if re.search("[aeiou][^aeiouwxy]$", stem) else [stem]
    found = {lemma, f"{lemma}s", *IRREGULAR.get(lemma, ())}
    found |= {each + ending for each in stems for ending in endings}
    if lemma.endswith(("y", "ee")):
        found |= {f"{lemma}ing", f"{stem}es"}
    if re.search("(s|x|z|ch|sh|o)$", lemma):
        found.add(f"{lemma}es")
    return frozenset(found | {re.sub("(?:(?<=l)f|(?<=ea|oa|ie)f|(?<=i)fe)$", "ves", lemma)})


DOTLESS = ("tr", "az")
OTHER_CODES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}
PARTS_OF_SPEECH = {
    "n": "n noun nouns nn nns subst",
    "v": "v verb verbs vb vbd vbg vbn vbp vbz",
    "a": "a adj adjective j jj jjr jjs",
    "r": "r adv adverb rb rbr rbs",
}
_TAGS = {tag: short for short, tags in PARTS_OF_SPEECH.items() for tag in tags.split()}


def normalize_pos(tag: str) -> str:
    return _TAGS.get(tag := tag.strip().lower().removesuffix("."), tag)


def parse_language_code(language: str) -> str:
    if not (match := re.fullmatch(r"([a-z]{2,3})([-_]\w+)?", language.lower())):
        raise LexdiffError(f"A language is a code such as en, de or zh, not {language!r}")
    return OTHER_CODES.get(match[1], match[1])


def map_language_letters(text: str, language: str) -> str:
    """Ready to be put in lower case."""
    return map_dotless_i(text) if language in DOTLESS else text


@cache
def has_lemmatiser(language: str) -> bool:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return language in SUPPORTED_LANGUAGES


@lru_cache(maxsize=200_000)
def lemmatize_word(word: str, language: str) -> frozenset[str]:
    """Case-folded. Both cases are tried, as a capital may only mark the start of a sentence."""
    import simplemma  # slow to import

    spellings = {normalize_text(word), fold_case(word)} - {""} if has_lemmatiser(language) else ()
    return frozenset(
        fold_case(simplemma.lemmatize(each, language)).casefold() for each in spellings
    )


def list_lemma_candidates(target: str, language: str) -> list[str]:
    """Return the lemmatiser's lemma for the word `target` in `language`, then the word itself."""
    import simplemma  # slow to import

    word = lemma = normalize_text(
        map_language_letters(target, code := parse_language_code(language))
    ).strip()
    if word and has_lemmatiser(code):
        # In English a capital only marks the start of a sentence, or a name.
        lemma = simplemma.lemmatize(fold_case(word) if code == "en" else word, code)
    return [normalize_lemma(lemma), normalize_lemma(word)]


def index_word_forms(lemmas: Collection[str], language: str) -> dict[str, list[str]]:
    """For each folded form of any of these lemmas, the lemmas that it may be a form of."""
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory  # slow to import

    wanted, found = {lemma.casefold(): lemma for lemma in lemmas}, defaultdict(set)
    if has_lemmatiser(language):
        for form, lemma in DefaultDictionaryFactory().get_dictionary(language).items():
            # The dictionary has abbreviations too, such as DR for drive.
            if (key := lemma.casefold()) in wanted and (lemma.isupper() or not form.isupper()):
                found[fold_case(form)].add(wanted[key])
    for lemma in lemmas:
        for form in list_english_forms(lemma, graded=False) if language == "en" else [lemma]:
            found[form].add(lemma)
    return {form: sorted(own) for form, own in found.items()}
