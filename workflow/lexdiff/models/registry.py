"""The kinds of stored encoder. Functions are named by strings, since most are slow to import."""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from lexdiff.errors import LexdiffError
from lexdiff.io.model_directories import read_card

if TYPE_CHECKING:
    from lexdiff.models.encoder import Encoder, LoadOptions


class EncoderKind(NamedTuple):
    """How to open a model directory whose `model.json` has this kind, and how to create one."""

    loader: str  # (model_directory, LoadOptions) -> Encoder
    importer: str | None = None  # (files, settings, output_directory) -> None


ENCODER_KINDS = {
    "vectors": EncoderKind(
        "lexdiff.models.static.encoder:load_encoder", "lexdiff.models.static.encoder:import_files"
    ),
    "context2vec": EncoderKind(
        "lexdiff.models.recurrent.context2vec:load_encoder",
        "lexdiff.models.recurrent.conversion:import_context2vec",
    ),
    "skip-thoughts": EncoderKind(
        "lexdiff.models.recurrent.skip_thoughts:load_encoder",
        "lexdiff.models.recurrent.conversion:import_skip_thoughts",
    ),
    "transformer": EncoderKind(
        "lexdiff.models.transformer.encoder:load_frozen",
        "lexdiff.models.transformer.encoder:import_files",
    ),
    "adapted": EncoderKind("lexdiff.models.transformer.encoder:load_adapted"),
    "tuned": EncoderKind("lexdiff.legacy:load_ensemble"),
}


def load_encoder(model_directory: Path, options: LoadOptions) -> Encoder:
    """Return the encoder in `model_directory`, loaded with `options`."""
    if (kind := read_card(model_directory)["kind"]) not in ENCODER_KINDS:
        raise LexdiffError(
            f"{model_directory}: a model of kind {kind} does not encode usages; "
            f"expected one of {', '.join(ENCODER_KINDS)}"
        )
    encoder: Encoder = resolve_name(ENCODER_KINDS[kind].loader)(model_directory, options)
    return encoder
