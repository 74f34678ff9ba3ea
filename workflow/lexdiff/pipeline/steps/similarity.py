"""Steps that encode usages and score pairs."""

from pathlib import Path
from typing import Any

import numpy as np

from lexdiff.config.tasks import Ridge
from lexdiff.data.datasets.usages import Pairs
from lexdiff.errors import LexdiffError
from lexdiff.models.encoder import Encoder, FunctionEncoder, LoadOptions
from lexdiff.models.registry import load_encoder
from lexdiff.paths import get_single_file
from lexdiff.pipeline.job import StepContext
from lexdiff.reporting.metadata import EncodingMetadata, read_metadata
from lexdiff.text.stopwords import load_stopwords


def open_encoder(
    model: list[Path], base: list[Path], stop_list: list[Path], options: dict[str, Any]
) -> Encoder:
    """Return the encoder for `Project.find_encoder_inputs` and `Project.get_encoder_options`."""
    if "function" in options:
        return FunctionEncoder(get_single_file(model[:1]), options["function"], options["options"])
    stopwords = load_stopwords(options["stopwords"], stop_list)
    return load_encoder(model[0], LoadOptions(stopwords, base_directory=base[0] if base else None))


def encode_usages(
    context: StepContext, pairs: Path, options: dict[str, Any], **encoder_inputs: list[Path]
) -> EncodingMetadata:
    """Save a vector for each usage in `pairs`. See `open_encoder` for the other arguments."""
    dataset, encoder = Pairs.load(pairs), open_encoder(**encoder_inputs, options=options)
    np.save(context.output, vectors := encoder.encode(dataset.usages))
    return EncodingMetadata(
        encoder.description, unknown_pairs=int(dataset.find_unknown(vectors).sum())
    )


def predict_pairs(
    context: StepContext, vectors: list[Path], pairs: Path, ridge: Ridge, seed: int
) -> EncodingMetadata:
    """Score `pairs` from `vectors` by cosine, and by `ridge` under the folds of `seed`."""
    from lexdiff.io.csv_files import write_csv
    from lexdiff.tasks.similarity.protocols import join_predictions, predict_pairs

    if len(set((dataset := Pairs.load(pairs)).lemmas)) == 1:
        raise LexdiffError(
            f"The dataset has only the lemma {dataset.lemmas[0]}, so none can be held out. "
            "`lexdiff evaluate` gives the other protocols."
        )
    scores = predict_pairs(np.load(vectors[0]), dataset, ridge, seed)
    write_csv(join_predictions(dataset, scores), context.output)
    return read_metadata(vectors, EncodingMetadata)[vectors[0]]


def predict_controls(
    context: StepContext,
    pairs: Path,
    stop_list: list[Path],
    stopwords: str,
    tokenizer: str,
    ridge: Ridge,
    seed: int,
) -> None:
    """Score `pairs` by each control. Word overlap uses `tokenizer` and the stop list."""
    import pandas as pd

    from lexdiff.io.csv_files import write_csv
    from lexdiff.tasks.similarity.controls import compute_word_overlap, predict_controls
    from lexdiff.tasks.similarity.protocols import join_predictions
    from lexdiff.text.tokenizers import TOKENIZERS

    dataset = Pairs.load(pairs)
    overlap = compute_word_overlap(
        dataset, TOKENIZERS[tokenizer], load_stopwords(stopwords, stop_list)
    )
    controls = predict_controls(dataset, overlap, ridge, seed).items()
    frames = (join_predictions(dataset, scores).assign(control=name) for name, scores in controls)
    write_csv(pd.concat(frames), context.output)
