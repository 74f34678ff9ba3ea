"""`lexdiff.load`: resolve a path or a name to a `Model`."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from lexdiff.api.model import Model
from lexdiff.api.stop_lists import find_stopword_files
from lexdiff.config.options import MODEL_DEFAULTS
from lexdiff.data.datasets.triples import Triple
from lexdiff.errors import LexdiffError
from lexdiff.io.model_directories import CARD_FILE, read_card
from lexdiff.models.devices import select_device_lazily
from lexdiff.models.encoder import Encoder, LoadOptions
from lexdiff.models.registry import load_encoder
from lexdiff.models.static.encoder import AverageEncoder, open_vector_file
from lexdiff.paths import DEFAULT_MODEL, READY_ATTRIBUTES, READY_MODELS, is_stream
from lexdiff.progress import logger
from lexdiff.text.stopwords import load_stopwords, resolve_stop_list
from lexdiff.text.tokenizers import TOKENIZERS

HUB_NAME_PATTERN = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(@[\w.-]+)?")


def load(
    model: str | Path = MODEL_DEFAULTS.model,
    stopwords: str | Path = MODEL_DEFAULTS.stopwords,
    tokenizer: str | None = MODEL_DEFAULTS.tokenizer,
    layers: Sequence[int] | None = MODEL_DEFAULTS.layers,
    device: str | None = MODEL_DEFAULTS.device,
) -> Model:
    """Load a model. The default is the ready model, for both usages and attributes.

    Parameters
    ----------
    model : a ready model ("lexdiff", "lexdiff-large" or "lexdiff-en"), a model directory, a
        word2vec or GloVe file, or a Hugging Face `name[@revision]`.
    stopwords : "english", "nltk", a language such as "german", "none", or a file. With "auto",
        `senses` and `change` take that of the usages' language, and other methods the English one.
    tokenizer : the tokeniser for a vector file, which does not record one.
    layers : the layers of a Hugging Face model to average.
    device : the torch device.

    Returns
    -------
    The loaded `Model`.

    Examples
    --------
    >>> model = lexdiff.load("FacebookAI/roberta-base", layers=[8, 9, 10])
    """
    is_ready = model in READY_MODELS  # a `Path` never is
    path = READY_MODELS[str(model)] if is_ready else Path(model).expanduser()
    choice = resolve_stop_list(str(stopwords))
    stopword_files = find_stopword_files(choice)
    stop_list = load_stopwords(choice, stopword_files)
    if tokenizer and tokenizer not in TOKENIZERS:
        raise LexdiffError(f"`tokenizer` must be one of {', '.join(TOKENIZERS)}, got {tokenizer!r}")
    is_vector_file = path.is_file() or is_stream(path)
    is_hub_layout = (path / "config.json").is_file() and not (path / CARD_FILE).is_file()
    is_model_directory = path.is_dir() and not is_hub_layout
    if (path / "member.json").is_file():  # its head would be ignored
        raise LexdiffError(f"{model} is only a member of an ensemble. Use results/models/usim.")
    if layers and (is_vector_file or is_model_directory):
        raise LexdiffError(f"{model}: `layers` can be set only for a Hugging Face model")
    card = read_card(path) if is_model_directory else {}
    if tokenizer and not is_vector_file and tokenizer != card.get("tokenizer"):
        raise LexdiffError(f"{model} has its own tokeniser. `tokenizer` is only for a vector file.")

    if is_vector_file:
        result = Model(AverageEncoder(open_vector_file(path, tokenizer or "cased"), stop_list))
    elif not is_model_directory:
        result = Model(_load_hub_encoder(model, layers, device))
    elif card["kind"] == "attributes":
        result = Model(judge=partial(_classify_triples, path.absolute(), device))
    else:
        judge = partial(_classify_triples, READY_ATTRIBUTES, device) if is_ready else None
        result = Model(load_encoder(path.absolute(), LoadOptions(stop_list, device)), judge)
    if model == DEFAULT_MODEL and select_device_lazily(device) != "cpu":
        logger.info("With a GPU, lexdiff-large is the better model for usages.")
    result.files, result.name = [path, *stopword_files], str(model)
    result.stopwords = None if stopwords == "auto" else stop_list
    return result


def _classify_triples(
    model_directory: Path, device: str | None, triples: Sequence[Triple]
) -> pd.DataFrame:
    from lexdiff.tasks.attributes.model import AttributeModel  # slow to import

    return AttributeModel.load(model_directory, device).judge(triples)


def _load_hub_encoder(
    model: str | Path, layers: Sequence[int] | None, device: str | None
) -> Encoder:
    path = Path(model).expanduser()
    # A mistyped path must not be sent to the hub as a model name.
    is_path_like = (
        isinstance(model, Path)
        or not HUB_NAME_PATTERN.fullmatch(model)
        or (len(path.parts) > 1 and path.parent.is_dir())
        or path.suffix in (".txt", ".bin", ".vec", ".gz")
    )
    if is_path_like and not path.is_dir():
        is_target = path.parts[-2:] == ("models", "attributes")
        hint = ". `lexdiff run attributes_best` builds it." if is_target else ""
        raise LexdiffError(f"{model}: no such file or directory{hint}")
    name, _, revision = (str(path), "", "") if path.is_dir() else str(model).partition("@")

    from lexdiff.models.transformer.encoder import load_by_name  # slow to import

    return load_by_name(name, revision or None, layers, device)
