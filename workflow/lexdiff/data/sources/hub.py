"""Find, download, hash and copy Hugging Face models."""

import shutil
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from lexdiff.errors import LexdiffError
from lexdiff.io.cache import get_file_digest
from lexdiff.paths import get_mirror, resolve_path
from lexdiff.progress import is_quiet

# Only safetensors weights are downloaded, since the older format is a pickle.
DOWNLOAD_PATTERNS = ["*.json", "*.txt", "*.model", "model*.safetensors"]
CONTENT_PATTERNS = "config.json *token*.json vocab.* merges.txt *.model *.safetensors".split()


def find_local_model(name: str, mirror: str | None = None) -> Path | None:
    """Return the directory `name`, or the model's directory in `mirror`, if either exists."""
    candidates = [resolve_path(name)]
    if mirror := get_mirror(mirror):
        candidates.append(resolve_path(mirror) / name.replace("/", "--"))
    return next((path for path in candidates if (path / "config.json").is_file()), None)


def fetch_model(name: str, revision: str | None = None, mirror: str | None = None) -> Path:
    """Return a directory with the model `name` at `revision`.

    The hub is contacted only if the model is neither local, nor in `mirror`, nor cached.
    """
    if directory := find_local_model(name, mirror):
        return directory

    from huggingface_hub import snapshot_download  # slow to import

    patterns = {"allow_patterns": DOWNLOAD_PATTERNS, "ignore_patterns": "*/*"}
    download: Any = snapshot_download
    get_snapshot = partial(download, name, revision=revision, **patterns)
    with suppress(OSError, ValueError):  # not cached, or incomplete
        directory = Path(get_snapshot(local_files_only=True))
        required = ("config.json", "model*.safetensors", "tokenizer*.json")
        if all(any(directory.glob(pattern)) for pattern in required):
            return directory
    try:
        is_hidden = is_quiet() or not sys.stderr.isatty()
        directory = Path(get_snapshot(tqdm_class=partial(tqdm, disable=is_hidden, leave=False)))
    except Exception as error:  # the client's errors share no narrower class
        cause = " ".join(str(error).split()).partition(". ")[0]
        if type(error).__name__ == "GatedRepoError":
            cause = "it is gated. Accept its terms on its page, and log in with `hf auth login`."
        raise LexdiffError(
            f"{name} is not a file or model directory, and Hugging Face did not serve it: {cause}"
        ) from None
    if not any(directory.glob("model*.safetensors")):
        raise LexdiffError(f"{name} has no safetensors weights. Convert it and pass its directory.")
    return directory


def hash_model_files(directory: Path) -> dict[str, str]:
    """Return the digest of each weights, config and tokeniser file in `directory`, by name."""
    paths = (path for pattern in CONTENT_PATTERNS for path in directory.glob(pattern))
    return {path.name: get_file_digest(path) for path in sorted(paths)}


def copy_model(source: Path, destination: Path) -> None:
    """Copy the model files in the directory `source` to the directory `destination`."""
    destination.mkdir(exist_ok=True)
    for pattern in DOWNLOAD_PATTERNS:
        for path in source.glob(pattern):
            shutil.copyfile(path, destination / path.name)
