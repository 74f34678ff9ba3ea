"""The transformer encoder, frozen or tuned, and its two kinds of model directory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexdiff.config.models import TransformerEncoderConfig
from lexdiff.config.tuning import AdapterConfig
from lexdiff.config.types import validate_options
from lexdiff.data.datasets.usages import Usage
from lexdiff.data.sources.hub import copy_model, fetch_model, find_local_model, hash_model_files
from lexdiff.errors import LexdiffError
from lexdiff.io.code_hash import hash_code
from lexdiff.io.files import read_json
from lexdiff.io.model_directories import read_card, read_words, write_card, write_words
from lexdiff.models.devices import select_device, select_device_lazily
from lexdiff.models.encoder import Calibration, LoadOptions
from lexdiff.models.pickling import drop_cached_properties
from lexdiff.models.transformer.architectures import INT8_ARCHITECTURES, OPTIONAL_INT8_ARCHITECTURES
from lexdiff.paths import resolve_path
from lexdiff.stats.arrays import Floats

if TYPE_CHECKING:
    from lexdiff.models.transformer.onnx_backend import OnnxBackend
    from lexdiff.models.transformer.torch_backend import TorchBackend


@dataclass(eq=False)
class TransformerEncoder:
    """Encodes a usage as a transformer's states at its target. The network loads on first use.

    With `is_int8`, it runs on ONNX Runtime if the device is a CPU. All else runs on torch.
    """

    settings: TransformerEncoderConfig | AdapterConfig
    options: LoadOptions
    model_directory: Path | None = None  # with the tuned weights, if `settings` has a head
    calibration: Calibration = field(default_factory=Calibration)
    is_int8: bool = False
    base_digests: Mapping[str, str] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return drop_cached_properties(self)

    @property
    def description(self) -> str:
        """The model's name in tables and messages."""
        if isinstance(self.settings, AdapterConfig):
            return f"{self.settings.name}, adapted"
        return f"{self.settings.name}, frozen, layers {' '.join(map(str, self.layers))}"

    @property
    def layers(self) -> list[int]:
        """The layers that are read, counted from the embeddings."""
        return self.backend.layers

    @cached_property
    def base_directory(self) -> Path:
        """The Hugging Face files, fetched if need be and checked against `base_digests`."""
        name, directory = self.settings.name, self.options.base_directory
        if not directory and resolve_path(name).is_absolute() and not find_local_model(name):
            raise LexdiffError(f"{self.model_directory}: its base model {name} is missing")
        directory = directory or fetch_model(name, self.settings.revision)
        digests = hash_model_files(directory) if self.base_digests else {}
        if changed := [n for n, digest in self.base_digests.items() if digests.get(n) != digest]:
            raise LexdiffError(
                f"{self.model_directory}: {directory / changed[0]} has changed since this model "
                "was tuned on it. Restore that file, or tune again."
            )
        return directory

    @cached_property
    def _base_key(self) -> object:
        """A pinned hub model is identified without opening it."""
        name, revision = self.settings.name, self.settings.revision
        if revision and not find_local_model(name):
            return [name, revision]
        return hash_model_files(self.base_directory)

    @cached_property
    def device(self) -> str:
        """The device that the network runs on."""
        select = select_device_lazily if self.is_int8 else select_device
        return select(self.options.device)

    @cached_property
    def cache_key(self) -> object:
        """Everything that decides this model's vectors."""
        versions = map(metadata.version, ("onnxruntime", "torch", "transformers", "tokenizers"))
        weights = self.model_directory and hash_model_files(self.model_directory)
        model = [self._base_key, weights, self.settings.model_dump()]
        return [*model, self.device, hash_code(__name__), *versions]

    def load_torch_backend(self) -> TorchBackend:
        """Return a new float32 backend, with the tuned weights merged in."""
        from lexdiff.models.transformer.torch_backend import TorchBackend  # slow to import

        backend = TorchBackend(self.base_directory, self.settings, self.device)
        if backend.head and self.model_directory:
            backend.load_tuned_weights(self.model_directory)
        if backend.adapters:
            backend.adapters.merge_weights()
        return backend

    @cached_property
    def backend(self) -> TorchBackend | OnnxBackend:
        """The backend that `encode` uses."""
        if self.is_int8 and self.device == "cpu":
            from lexdiff.models.transformer.onnx_backend import load_onnx_backend  # slow to import

            return load_onnx_backend(self.cache_key, self._base_key, self.load_torch_backend)
        return self.load_torch_backend()

    def prepare_backend(self) -> object:
        """Fetch and load the model now, and fix `cache_key` to the files that were loaded."""
        return self.cache_key, self.backend

    def encode(self, usages: Sequence[Usage]) -> Floats:
        """Return a row for each of `usages`."""
        return self.backend.encode(usages)


def read_calibration(model_directory: Path, card: Mapping[str, Any]) -> Calibration:
    """Return the calibration in `model_directory`. An earlier release's `card` lists the lemmas."""
    lemmas = card["lemmas"] if "lemmas" in card else read_words(model_directory)
    return Calibration(frozenset(lemmas), card["scale"], card.get("sense_threshold"))


def load_by_name(
    name: str, revision: str | None, layers: Sequence[int] | None, device: str | None
) -> TransformerEncoder:
    """Return the frozen Hugging Face model `name` at `revision`, reading `layers` on `device`."""
    options = LoadOptions(device=device, base_directory=fetch_model(name, revision))
    settings = validate_options(
        TransformerEncoderConfig, kind="transformer", name=name, layers=layers
    )
    (encoder := TransformerEncoder(settings, options)).prepare_backend()
    return encoder


def import_files(files: list[Path], settings: dict[str, Any], output_directory: Path) -> None:
    """Copy the Hugging Face directory `files[0]` and its `settings` to `output_directory`."""
    architecture = read_json(files[0] / "config.json").get("model_type")
    if settings["int8"] and architecture not in OPTIONAL_INT8_ARCHITECTURES:
        raise LexdiffError(
            f"{settings['name']}: `int8` needs one of the architectures "
            f"{', '.join(OPTIONAL_INT8_ARCHITECTURES)}, got {architecture}"
        )
    copy_model(files[0], output_directory)
    write_card(output_directory, "transformer", settings=settings)


def load_frozen(model_directory: Path, options: LoadOptions) -> TransformerEncoder:
    """Return the model of kind `transformer` in `model_directory`, loaded with `options`."""
    settings = TransformerEncoderConfig(**read_card(model_directory)["settings"])
    options = LoadOptions(device=options.device, base_directory=model_directory)
    return TransformerEncoder(settings, options, is_int8=settings.int8)


def load_adapted(model_directory: Path, options: LoadOptions) -> TransformerEncoder:
    """Return the model of kind `adapted` in `model_directory`, loaded with `options`."""
    card = read_card(model_directory)
    settings_type = TransformerEncoderConfig if card.get("frozen") else AdapterConfig
    settings = settings_type(**card["settings"])
    calibration = read_calibration(model_directory, card)
    # An earlier release's card does not say, and then only DeBERTa's adapters ran in int8.
    is_int8 = card.get("int8", card["architecture"] == "deberta-v2" and not card.get("frozen"))
    digests = card.get("base_digests", {})
    return TransformerEncoder(settings, options, model_directory, calibration, is_int8, digests)


def write_adapted_card(
    directory: Path,
    settings: TransformerEncoderConfig | AdapterConfig,
    base_directory: Path,
    calibration: Calibration,
) -> None:
    """Write the card and the tuning lemmas that `load_adapted` reads into `directory`.

    The card has the digests of `base_directory`, unless `settings` pins a hub revision.
    """
    is_pinned = settings.revision and not resolve_path(settings.name).is_dir()
    architecture = read_json(base_directory / "config.json")["model_type"]
    write_card(
        directory,
        "adapted",
        settings=settings.model_dump(),
        frozen=isinstance(settings, TransformerEncoderConfig),
        architecture=architecture,
        int8=architecture in INT8_ARCHITECTURES
        if isinstance(settings, AdapterConfig)
        else settings.int8,
        base_digests={} if is_pinned else hash_model_files(base_directory),
        scale=calibration.scale,
        sense_threshold=calibration.sense_threshold,
    )
    write_words(directory, sorted(calibration.lemmas))
