"""The `lexdiff` attribute model: evidence sources, and a classifier fitted on validation data."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from lexdiff.config.models import Pretrained
from lexdiff.config.tasks import EvidenceConfig
from lexdiff.data.datasets.triples import Triple
from lexdiff.data.sources.cache import get_cached_source
from lexdiff.data.sources.hub import fetch_model
from lexdiff.io.model_directories import read_card, write_card
from lexdiff.paths import resolve_path
from lexdiff.tasks.attributes.classifier import AttributeClassifier, Classifier, EvidenceMatrix
from lexdiff.tasks.attributes.evidence import Lexicon, compute_evidence, list_claims
from lexdiff.text.normalization import fold_case


def _should_copy_model(source: EvidenceConfig) -> bool:
    """A pinned Hugging Face model is only referenced: it is large, and can be fetched again."""
    model = source.model
    is_pinned = model and model.revision and not resolve_path(model.name).is_dir()
    return source.kind != "wordnet" and not is_pinned


@dataclass(frozen=True)
class AttributeModel:
    """A `classifier` over evidence from `sources`, stored in `directory`."""

    directory: Path
    sources: dict[str, EvidenceConfig]
    classifier: Classifier
    device: str | None = None

    def save(self, wordnet: Path, model_directories: Mapping[str, Path]) -> None:
        """Write the model, with copies of `wordnet` and of the unpinned `model_directories`."""
        names = [name for name, source in self.sources.items() if _should_copy_model(source)]
        copies = {f"evidence/{name}": model_directories[name] for name in names}
        for name, path in (copies | {"wordnet": wordnet}).items():
            shutil.copytree(path, self.directory / name, ignore=shutil.ignore_patterns(".*"))
        # A list, since the weights follow the sources' order.
        sources = [[name, source.model_dump()] for name, source in self.sources.items()]
        write_card(self.directory, "attributes", sources=sources, combiner=vars(self.classifier))

    @classmethod
    def load(cls, directory: Path, device: str | None = None) -> Self:
        """Return the model in `directory`, whose transformers will run on `device`."""
        card, sources = read_card(directory), {}
        for name, source in card["sources"]:  # not validated, as a kind may be a legacy one
            model = source["model"] and Pretrained(**source["model"])
            sources[name] = EvidenceConfig.model_construct(kind=source["kind"], model=model)
        # `combiner` is the stored name of the classifier. Only a legacy one has a `kind`.
        if "kind" not in card["combiner"]:
            return cls(directory, sources, AttributeClassifier(**card["combiner"]), device)

        from lexdiff.legacy import LegacyClassifier

        return cls(directory, sources, LegacyClassifier(directory, **card["combiner"]), device)

    def _locate_model(self, name: str) -> Path:
        path, model = self.directory / "evidence" / name, self.sources[name].model
        return path if path.exists() or not model else fetch_model(model.name, model.revision)

    def judge(self, triples: Sequence[Triple]) -> pd.DataFrame:
        """Return a prediction for each of `triples`, with both words' scores and glosses."""
        triples = [
            Triple(fold_case(word1), fold_case(word2), fold_case(attribute))
            for word1, word2, attribute, _ in triples
        ]
        claims, wordnet = list_claims(triples), self.directory / "wordnet"
        lexicon = Lexicon(wordnet if wordnet.exists() else get_cached_source("wordnet"))
        frames = {}
        for name, source in self.sources.items():
            directory = self._locate_model(name)
            frames[name] = compute_evidence(source.kind, directory, lexicon, claims, self.device)
        return EvidenceMatrix(claims, frames).classify_triples(self.classifier, triples)
