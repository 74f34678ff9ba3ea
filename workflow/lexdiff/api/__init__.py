"""The Python API. The command line is a thin layer over it."""

from lexdiff.api.corpora import train, usages
from lexdiff.api.discovery import discover
from lexdiff.api.loading import load
from lexdiff.api.model import Model
from lexdiff.data.datasets.usages import Usage
from lexdiff.errors import LexdiffError

__all__ = ["LexdiffError", "Model", "Usage", "discover", "load", "train", "usages"]
