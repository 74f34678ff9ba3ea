"""lexdiff measures differences in word meaning.

>>> model = lexdiff.load()
>>> model.similarity("a river [[bank]]", "a [[bank]] loan")

`load` and `train` return a `Model`: see `help(lexdiff.Model)`. `usages` samples a corpus, and
`discover` finds the words that changed in one.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from lexdiff.environment import disable_telemetry

if TYPE_CHECKING:
    from lexdiff.api import LexdiffError, Model, Usage, discover, load, train, usages

__all__ = ["LexdiffError", "Model", "Usage", "discover", "load", "train", "usages"]

disable_telemetry()


def __getattr__(name: str) -> object:
    """Import the API on first use, so that `lexdiff --help` and the Snakefile start quickly."""
    if name == "__version__":
        return import_module("importlib.metadata").version("lexdiff")
    if name not in __all__:
        raise AttributeError(f"module 'lexdiff' has no attribute {name!r}")
    return getattr(import_module("lexdiff.api"), name)


def __dir__() -> list[str]:
    """List the public names, which `help` and tab completion would otherwise miss."""
    return [*__all__, "__version__"]
