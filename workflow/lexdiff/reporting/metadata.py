"""What the tables are told about their inputs. Rules declare each `*.metadata.json` file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

METADATA_SUFFIX = ".metadata.json"


@dataclass(frozen=True)
class DatasetMetadata:
    """How a dataset relates to the published ones."""

    whole_source: str  # its catalogue name, unless only a part or split is used
    counterpart: str | None  # the paper's dataset that it is, or stands in for
    is_papers: bool


@dataclass(frozen=True)
class EncodingMetadata:
    """Which encoder produced a file of usage vectors or of predictions."""

    description: str
    dataset: str = ""
    encoder: str = ""
    family: str = ""  # the row of King & Cook's Table 2 that it is, or stands in for
    is_papers: bool = False
    size: tuple[int, int] | None = None  # word2vec's dimensions and window
    unknown_pairs: int | None = None
    sense_threshold: float | None = None


@dataclass(frozen=True)
class ForestMetadata:
    """Which features produced a file of attribute predictions."""

    description: str
    lexicon: str = ""
    model: str = ""
    vectors: str = ""
    is_papers: bool = False
    tokens: int | None = None  # in the corpus of the vectors


def read_metadata[Metadata](paths: Iterable[Path], kind: type[Metadata]) -> dict[Path, Metadata]:
    """Map each file in `paths` that has its metadata file among them to that file's `kind`."""
    declared, adapter = dict.fromkeys(paths), TypeAdapter(kind)
    return {
        path: adapter.validate_json(metadata_path.read_bytes())
        for path in declared
        if (metadata_path := path.with_suffix(METADATA_SUFFIX)) in declared
    }
