"""Settings for sources, corpora and datasets."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from lexdiff.config.types import (
    CorpusFormat,
    Count,
    Language,
    Name,
    Number,
    PairsFormat,
    Paths,
    Section,
    TokenizerName,
)


class Origin(Section):
    """Where an input comes from: a named source, or local paths."""

    source: str | None = None
    """A name from the catalogue, or from `sources`."""
    path: Paths | None = None
    """A local file, directory or glob, or a list of them."""

    @property
    def has_origin(self) -> bool:
        """Whether `source` or `path` is set."""
        return bool(self.source or self.path)

    @model_validator(mode="after")
    def _reject_two_origins(self) -> Self:
        if self.source and self.path:
            raise ValueError("set source or path, not both")
        return self


class RequiredOrigin(Origin):
    """An origin with exactly one of `source` and `path`."""

    @model_validator(mode="after")
    def _require_origin(self) -> Self:
        if not self.has_origin:
            raise ValueError("needs a source or a path")
        return self


class SourceFile(Section):
    """One file of a source."""

    path: str = Field(pattern=r"^\w[^/]*(/\w[^/]*)*$")
    """The path relative to the source's directory, and to its directory in a mirror."""
    bytes: Annotated[int, Number, Field(ge=0)] | None = None
    """The file size, used to estimate shards, memory and time."""
    checksum: str = Field(pattern=r"^(sha256|sha1|md5):[0-9a-f]+$")
    """`sha256:`, `sha1:` or `md5:`, then the digest."""


class Source(Section):
    """A dataset, corpus or model to download."""

    url: str | None = None
    """The base URL that each file's path is appended to."""
    package: str | None = None
    """`PACKAGE/DIRECTORY`: a copy in a Python package, used before `url` if that is installed."""
    files: list[SourceFile] = []
    """The files to download."""
    members: list[SourceFile] = []
    """If the files are zip archives: the members to unpack. A mirror may hold these instead."""
    join: str | None = None
    """Concatenate the files into one of this name."""
    folder: str | None = None
    """The source's directory in a mirror. Default: its name."""
    bring: str | None = None
    """For a source with no download: where to request it."""
    format: PairsFormat = "auto"
    """The format of a dataset."""
    parts: list[str] = []
    """The parts that make up this dataset."""
    tokens: Count | None = None
    """The approximate token count of a corpus, if its size in bytes is a poor estimate."""
    terms: str = ""
    """The terms of use."""
    citation: str = ""
    """The citation."""

    def find_installed_copy(self) -> list[str]:
        """Return the directory that `package` names, or nothing if it is not installed."""
        name, _, directory = (self.package or "").partition("/")
        spec = find_spec(name) if name else None
        return [str(Path(spec.origin).parent / directory)] if spec and spec.origin else []

    @property
    def content_key(self) -> object:
        """The values that identify the downloaded files, independently of their URL."""
        return {file.path: file.checksum for file in (*self.files, *self.members)}, self.join


class CorpusOptions(Section):
    """How a corpus is read."""

    tokenizer: TokenizerName = "text"
    """The tokeniser, for the corpus and later for usages."""
    format: CorpusFormat = "auto"
    """The file format. `auto` detects it from each file's first bytes and suffix."""
    column: str = "text"
    """The text column of a table, or of JSON records."""


class CorpusSettings(CorpusOptions, RequiredOrigin):
    """An entry under `corpora`."""

    shards: Annotated[Count, Field(le=1000)] | None = None
    """Tokenising jobs. Default: one per 50M tokens, up to 64. No effect on results."""

    @property
    def read_options(self) -> dict[str, Any]:
        """The values of the `CorpusOptions` fields."""
        return self.model_dump(include=set(CorpusOptions.model_fields))


class DatasetSettings(RequiredOrigin):
    """An entry under `datasets`."""

    corpus: Name | None = None
    """The corpus whose word2vec and GloVe vectors encode this dataset."""
    format: PairsFormat = "auto"
    """`auto` takes the source's format, or detects it from the file names and headers."""
    part: Paths = []
    """For a dataset with several parts: the part to read, or a list of parts to pool."""
    split: Literal["train", "dev", "test"] | None = None
    """The part with this name if there is one, or else a 3:1:1 split by lemma."""
    language: Language = "en"
    """A language code such as `de`, for finding targets by their lemma."""
    skip_bad_rows: bool = False
    """Warn about invalid rows and continue without them."""

    def get_read_options(self, sources: dict[str, Source]) -> dict[str, Any]:
        """Return the reader's options, with defaults from this dataset's entry in `sources`."""
        source = sources[self.source] if self.source else Source()
        return {
            "format": source.format if self.format == "auto" else self.format,
            "parts": self.part or source.parts,
            "split": self.split,
            "language": self.language,
            "skip_bad_rows": self.skip_bad_rows,
        }
