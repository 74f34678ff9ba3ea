"""The labels of a job's data and model, which go into its provenance and metadata files."""

from typing import Any

from lexdiff.config.validation import PAPER_DATASETS
from lexdiff.pipeline.project import Project
from lexdiff.reporting.metadata import DatasetMetadata

STAND_IN_DATASETS = {"usim2": "original", "tempowic": "twitter"}
PAPER_CHECKPOINTS = {"glove-6b", "glove-twitter", "context2vec", "skip-thoughts"}
PAPER_CORPUS = "enwiki-20150901"


def get_credit(project: Project, source_name: str | None) -> dict[str, Any]:
    """Return the citation and terms of `project`'s source `source_name`, if there is one."""
    source = project.sources.get(source_name or "")
    return {"credit": [source_name, source.citation, source.terms]} if source else {}


def describe_dataset(project: Project, name: str) -> DatasetMetadata:
    """Return how `project`'s dataset `name` relates to the published ones."""
    dataset = project.get_declaration("datasets", name)
    source = "" if dataset.split or dataset.part else dataset.source or ""
    counterpart = source if source in PAPER_DATASETS else STAND_IN_DATASETS.get(source)
    return DatasetMetadata(source, counterpart, source in PAPER_DATASETS)


def describe_encoder(project: Project, name: str, dataset: str) -> dict[str, Any]:
    """Return the `EncodingMetadata` fields that the config gives for `name` on `dataset`."""
    settings, (_, encoder) = project.settings, project.resolve_encoder(name, dataset)
    if encoder.kind != "word2vec":
        is_published = dict(encoder).get("source") in PAPER_CHECKPOINTS
        family = "glove" if is_published and encoder.kind == "vectors" else encoder.kind
        return {"family": family, "is_papers": is_published}
    family, corpus = "word2vec", project.get_training_corpus(encoder, dataset)
    if (encoder.model or settings.word2vec.model) == "cbow":
        family = "cbow"
    elif encoder.corpus and any(
        other.kind == "context2vec" and (other.corpus, other.hidden) == (corpus, encoder.dimensions)
        for other in settings.encoders.values()
    ):
        family = "word2vec-matched"
    is_default = settings.word2vec.model_dump(exclude_defaults=True).keys() <= {"engine", "threads"}
    is_papers = (
        is_default and family == "word2vec" and settings.corpora[corpus].source == PAPER_CORPUS
    )
    return {"family": family, "is_papers": is_papers, "size": [encoder.dimensions, encoder.window]}
