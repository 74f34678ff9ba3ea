"""The locations of packaged files, and the expansion of user paths and globs."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from lexdiff.errors import LexdiffError

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the Snakefile, presets and demo inside the package; a checkout has them above it.
BUNDLE = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
DEFAULT_MODEL = "lexdiff"
# The directories of the usage encoders that come with the package, which share one attribute model
READY_MODELS = {
    name: PACKAGE / "ready" / name for name in (DEFAULT_MODEL, "lexdiff-large", "lexdiff-en")
}
READY_ATTRIBUTES = PACKAGE / "ready/attributes"


def resolve_path(path: str | Path) -> Path:
    """Return `path` with `~`, `file://` and `bundled:` (relative to `BUNDLE`) expanded."""
    if not isinstance(path, str | os.PathLike):
        raise LexdiffError(
            f"Expected a path, or for a table a DataFrame, got {type(path).__name__}"
        )
    if str(path).startswith("bundled:"):
        return BUNDLE / str(path).removeprefix("bundled:")
    if str(path).startswith("file://"):
        return Path(unquote(str(path).removeprefix("file://")))
    return Path(path).expanduser()


def is_stream(path: Path) -> bool:
    """Return whether `path` is standard input, a pipe or a device, which can be read only once."""
    return str(path) == "-" or (path.exists() and not (path.is_file() or path.is_dir()))


def get_mirror(setting: str | None = None) -> str | None:
    """Return LEXDIFF_MIRROR if it is set, else the config's `setting`."""
    return os.environ.get("LEXDIFF_MIRROR") or setting


def _list_files(directory: Path) -> list[Path]:
    """Return the files under `directory`, except hidden files and Excel's `~$` lock files."""
    names = sorted(glob.glob("**", root_dir=directory, recursive=True))
    paths = (directory / name for name in names)
    return [path for path in paths if not (path.is_dir() or path.name.startswith("~$"))]


def match_paths(pattern: Path) -> list[Path]:
    """Return the files and non-empty directories that match the path or glob `pattern`."""
    matches = [pattern]
    if not pattern.exists() and str(pattern) != "-":
        matches = sorted(map(Path, glob.glob(str(pattern), recursive=True)))
    if paths := [path for path in matches if not path.is_dir() or _list_files(path)]:
        return paths
    raise LexdiffError(f"{pattern}: {'holds no files' if matches else 'no such file'}")


def expand_paths(patterns: Iterable[str | Path]) -> list[Path]:
    """Return the distinct files that the paths and globs in `patterns` match, in order."""
    paths = (path for pattern in patterns for path in match_paths(resolve_path(pattern)))
    files = (file for path in paths for file in (_list_files(path) if path.is_dir() else [path]))
    return list({file.resolve(): file for file in files}.values())


def get_single_file(patterns: Iterable[str | Path]) -> Path:
    """Return the file that `patterns` match, or raise if they match several."""
    first, *others = expand_paths(patterns)
    if others:
        raise LexdiffError(f"{first.parent}: expected one file, got {len(others) + 1}")
    return first
