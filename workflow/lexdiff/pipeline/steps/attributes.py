"""Steps for discriminative attributes."""

from pathlib import Path

import pandas as pd

from lexdiff.config.tasks import EvidenceConfig, Forest
from lexdiff.data.datasets.triples import load_split, load_splits
from lexdiff.io.csv_files import read_csv, write_csv
from lexdiff.models.static.vectors import Vectors
from lexdiff.paths import get_single_file
from lexdiff.pipeline.job import StepContext
from lexdiff.reporting.metadata import ForestMetadata
from lexdiff.tasks.attributes import features


def match_definitions(
    context: StepContext, triples: Path, lexicon: list[Path], is_wordnet: bool, matching: str
) -> None:
    """Save whether each attribute in `triples` is in its words' definitions in `lexicon`."""
    from lexdiff.data.datasets.glossary import build_wordnet_glossary, read_glossary

    rows, _ = load_splits(triples)
    if is_wordnet:
        glossary = build_wordnet_glossary(lexicon[0], {word for row in rows for word in row[:2]})
    else:
        glossary = read_glossary(get_single_file(lexicon))
    frame = pd.DataFrame(rows)
    frame[features.DEFINITION_FEATURES] = features.compute_definition_features(
        glossary, rows, matching
    )
    frame["unknown_word"] = [not all(map(glossary.get, row[:2])) for row in rows]
    write_csv(frame, context.output)


def fit_forest(
    context: StepContext,
    triples: Path,
    forest: Forest,
    definitions: list[Path],
    model: list[Path] | None = None,
    vectors: str = "",
    all_variants: bool = False,
) -> ForestMetadata:
    """Predict `triples` by `forest`, from `definitions` and the `vectors` cosines of `model`.

    With `all_variants`, the forest is fitted in each way that the paper leaves open.
    """
    from lexdiff.tasks.attributes.forest import predict_by_variants, predict_triples

    rows, splits = load_splits(triples)
    frame, names, tokens = pd.DataFrame(rows).assign(split=splits, unknown_word=False), [], None
    for loaded in map(Vectors.load, model or []):
        cosines, frame["unknown_word"] = features.compute_cosine_features(loaded, rows, vectors)
        frame[features.COSINE_FEATURES] = cosines
        names.append(loaded.metadata["description"])
        tokens = loaded.metadata.get("corpus", {}).get("tokens")
    for matches in map(read_csv, definitions):
        frame[features.DEFINITION_FEATURES] = matches[features.DEFINITION_FEATURES]
        frame["unknown_word"] |= matches["unknown_word"]
        names.append("definitions")
    predict = predict_by_variants if all_variants else predict_triples
    write_csv(predict(frame, forest), context.output)
    return ForestMetadata(" + ".join(names), tokens=tokens)


def gather_evidence(
    context: StepContext, kind: str, model: Path, wordnet: Path, triples: Path
) -> None:
    """Save the evidence of `kind` from `model`, for the validation and test `triples`."""
    from lexdiff.tasks.attributes.evidence import Lexicon, compute_evidence, list_claims

    claims = list_claims(load_split(triples, "validation") + load_split(triples, "test"))
    compute_evidence(kind, model, Lexicon(wordnet), claims).to_parquet(context.output)


def fit_attributes(
    context: StepContext,
    triples: Path,
    wordnet: Path,
    evidence: list[Path],
    models: list[Path],
    sources: list[tuple[str, EvidenceConfig]],
) -> None:
    """Fit and evaluate the attribute model on `triples`, from the `evidence` of `sources`."""
    from lexdiff.tasks.attributes.classifier import EvidenceMatrix
    from lexdiff.tasks.attributes.evaluation import predict_splits, run_ablation
    from lexdiff.tasks.attributes.evidence import list_claims
    from lexdiff.tasks.attributes.model import AttributeModel

    validation, test = (load_split(triples, split) for split in ("validation", "test"))
    names = [name for name, _ in sources]
    frames = dict(zip(names, map(pd.read_parquet, evidence), strict=True))
    matrix = EvidenceMatrix(list_claims(validation + test), frames)
    model = AttributeModel(context.output, dict(sources), matrix.fit(validation))
    model.save(wordnet, dict(zip(names, models, strict=True)))
    write_csv(
        pd.concat(predict_splits(matrix, validation, test)), context.output / "predictions.csv"
    )
    write_csv(run_ablation(matrix, validation), context.output / "ablation.csv")
