"""Cross-field validation: settings that are well typed, but inconsistent with each other."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from lexdiff.config.models import GRID_CELL_PATTERN
from lexdiff.config.schema import Settings
from lexdiff.config.types import BENCHMARKS
from lexdiff.paths import READY_MODELS

Keys = tuple[str | int, ...]
Problems = Iterator[tuple[Keys, str]]
PAPER_DATASETS = ("original", "twitter")
PAPER_MODELS = ("glove", "context2vec", "skip-thoughts")
OPEN_SOURCES = ("semcor", "noad", "wordnet", "am2ico", "swewic")  # and CoMeDi's training split
MAX_GRID_CELLS = 2000  # in Table 1; the paper has 18
# For each kind of declaration, the keys that refer to one by name. `*` matches any key.
REFERENCES = {
    "sources": """corpora.*.source datasets.*.source encoders.*.source attributes.source
        ready.*.senses ready.*.without_graph_lemmas_of""",
    "corpora": "datasets.*.corpus encoders.*.corpus attributes.corpus change.*.corpora.*",
    "datasets": """table1.datasets table2.datasets usim_best.datasets usim_best.development
        ready.*.without_lemmas_of ready.*.without_sentences_of ready.*.scale
        ready.*.adapter.train ready.*.adapter.weights""",
    "encoders": "table2.encoders usim_best.encoders benchmarks.models change.*.model",
    "benchmarks": "benchmarks.names",
    "kinds of evidence": "attributes_best.use attributes_best.baseline",
}


def _is_builtin_encoder(name: str) -> bool:
    return name in READY_MODELS or bool(GRID_CELL_PATTERN.fullmatch(name))


def _iter_references(
    node: Any, pattern: Sequence[str], keys: Keys = ()
) -> Iterator[tuple[Keys, str]]:
    """Yield the keys and the names under `node` whose key path matches `pattern`."""
    if not pattern:
        for name in node if isinstance(node, list | dict) else filter(None, [node]):
            yield keys, name
        return
    for key, child in dict(node).items():
        if pattern[0] in (key, "*"):
            yield from _iter_references(child, pattern[1:], (*keys, key))


def _check_references(settings: Settings, sources: Collection[str]) -> Problems:
    declarations: dict[str, Collection[str]] = {
        "sources": sources,
        "corpora": settings.corpora,
        "datasets": settings.datasets,
        "encoders": settings.encoders,
        "benchmarks": BENCHMARKS,
        "kinds of evidence": settings.attributes_best.evidence,
    }
    for kind, declared in declarations.items():
        for pattern in REFERENCES[kind].split():
            for keys, name in _iter_references(settings, pattern.split(".")):
                if name not in declared and not (kind == "encoders" and _is_builtin_encoder(name)):
                    yield keys, f"{name} is not among the {kind}: {', '.join(declared)}"


def _check_datasets(settings: Settings) -> Problems:
    for name, dataset in settings.datasets.items():
        if name in PAPER_DATASETS and dataset.source not in (None, name):
            cause = f"the name is reserved for the paper's dataset, got source {dataset.source}"
            yield ("datasets", name), cause


def _check_recipes(settings: Settings) -> Problems:
    for name, recipe in settings.ready.items():
        if name.startswith("attributes"):
            yield ("ready", name), "the name is reserved for the attribute model. Choose another."
        for dataset_name, dataset in settings.datasets.items():
            splits = {part.partition("/")[0] for part in dataset.part}
            is_open = dataset.source in (None, *OPEN_SOURCES)
            is_open |= dataset.source == "comedi" and splits == {"train"}
            if dataset_name in recipe.adapter.train and not is_open:
                cause = f"{dataset_name} is a test set, or is not openly licensed"
                yield ("ready", name, "adapter", "train"), cause


def _check_encoders(settings: Settings) -> Problems:
    for name, encoder in settings.encoders.items():
        keys = ("encoders", name)
        if name in PAPER_MODELS and encoder.is_trained and encoder.kind != "word2vec":
            yield keys, f"the name is reserved for the paper's model: name it {name}-small"
        if _is_builtin_encoder(name):
            yield keys, "the name is reserved for a built-in model. Choose another."
        for delegate in encoder.encoders.values() if encoder.kind == "by-dataset" else ():
            if settings.encoders.get(delegate, encoder).kind == "by-dataset":
                yield keys, f"{delegate} must be a declared encoder, and not of kind by-dataset"


def _check_attribute_models(settings: Settings) -> Problems:
    attributes = settings.attributes
    selections = [("models", name, attributes.vectors) for name in attributes.models]
    selections.append(("final_model", attributes.final_model, [attributes.final_vectors]))
    for key, name, combinations in selections:
        kind = settings.encoders[name].kind if name in settings.encoders else None
        if name in ("cbow", "skipgram") or kind == "model":
            continue
        if kind not in ("vectors", "glove"):
            cause = "is not cbow, skipgram, or an encoder of kind vectors, glove or model"
            yield ("attributes", key), f"{name} {cause}"
        elif with_context := [combination for combination in combinations if combination != "ttt"]:
            cause = f"has no context matrix, which {with_context[0]} needs. Use only ttt with it."
            yield ("attributes", key), f"{name} {cause}"


def find_problems(settings: Settings, sources: Collection[str]) -> Problems:
    """Yield the keys and the cause of each inconsistency. `sources` are the known source names."""
    grid = settings.table1
    cell_count = len(grid.dimensions) * len(grid.windows) * len(grid.datasets) * len(settings.seeds)
    if cell_count > MAX_GRID_CELLS:
        cause = f"dimensions, windows, datasets and seeds make {cell_count:,} cells"
        yield ("table1",), f"{cause}, and the limit is {MAX_GRID_CELLS:,}"
    yield from _check_datasets(settings)
    yield from _check_recipes(settings)
    yield from _check_references(settings, sources)
    yield from _check_encoders(settings)
    yield from _check_attribute_models(settings)
