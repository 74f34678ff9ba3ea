"""Readers for stored models that lexdiff no longer writes. `tests/stored/` has samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from lexdiff.config.tuning import AdapterConfig
from lexdiff.data.datasets.usages import Usage
from lexdiff.io.model_directories import read_card, read_words
from lexdiff.models.devices import select_device
from lexdiff.models.encoder import Calibration, Encoder, LoadOptions
from lexdiff.models.static.vectors import Vectors
from lexdiff.models.transformer.encoder import TransformerEncoder, read_calibration
from lexdiff.models.transformer.huggingface import load_pretrained
from lexdiff.models.transformer.text_network import TextNetwork, run_network
from lexdiff.stats.arrays import Floats, Integers, compute_cosines
from lexdiff.tasks.attributes.evidence import Claim, Lexicon
from lexdiff.tasks.attributes.features import look_up_words
from lexdiff.tasks.attributes.neural_evidence import MAX_CLAIM_SUBWORDS, format_claims

BATCH_SIZE = 1000
KERNEL_GAMMA = 0.33  # divided by the number of inputs
QUESTION_TEMPLATE = "Is {} associated with {}?"
# A template runs once for each word, and the logits at its mask score all attributes.
MASK_TEMPLATES = {
    "has": "The {word} has {mask}.",
    "is": "The {word} is very {mask}.",
    "like": "The {mask} of the {word}.",
    "kind": "A {word} is a kind of {mask}.",
}
BASELINE_WORDS = ("thing", "animal", "object", "place", "food", "person", "tool", "building")


def _compute_vector_evidence(vectors: Vectors, claims: Sequence[Claim]) -> pd.DataFrame:
    (word, word_context), (attribute, attribute_context) = (
        [look_up_words(vectors, words, matrix_name) for matrix_name in ("word", "context")]
        for words in zip(*claims, strict=True)
    )
    # Word vectors share a large common component, which says nothing about any one word.
    mean = vectors.word_vectors[:20_000].mean(axis=0)
    is_known = word.any(axis=1) & attribute.any(axis=1)
    features = {
        "cosine": compute_cosines(word - mean, attribute - mean) * is_known,
        "word_to_context": compute_cosines(word, attribute_context),
        "context_to_word": compute_cosines(word_context, attribute),
    }
    return pd.DataFrame(features).assign(unknown_word=~is_known)


def _compute_corpus_evidence(
    directory: Path, lexicon: Lexicon, claims: Sequence[Claim]
) -> pd.DataFrame:
    """Return the log co-occurrence count and the PMI of each claim, over all its word forms."""
    counts = sparse.load_npz(directory / "counts.npz").tocsr()
    word_ids = {word: index for index, word in enumerate(read_words(directory))}
    totals = np.asarray(counts.sum(axis=1, dtype=float)).ravel()

    def build_form_matrix(words: Sequence[str]) -> sparse.csr_array:
        cells = []
        for row, word in enumerate(words):
            forms = {base + suffix for base in lexicon.get_base_forms(word) for suffix in ("", "s")}
            cells += [(row, word_ids[form]) for form in forms if form in word_ids]
        coordinates = np.array(cells, int).reshape(-1, 2).T
        return sparse.csr_array((np.ones(len(cells)), coordinates), (len(words), len(word_ids)))

    words, attributes = map(build_form_matrix, zip(*claims, strict=True))
    batches = [slice(start, start + BATCH_SIZE) for start in range(0, len(claims), BATCH_SIZE)]
    products = ((words[batch] @ counts).multiply(attributes[batch]) for batch in batches)
    observed = np.concatenate([product.sum(axis=1) for product in products])
    expected = (words @ totals) * (attributes @ totals) / totals.sum()
    pmi = np.log((observed + 0.25) / (expected + 0.25))
    return pd.DataFrame({"count": np.log1p(4 * observed), "pmi": pmi})


def _compute_question_evidence(
    directory: Path, claims: Sequence[Claim], device: str | None
) -> pd.DataFrame:
    """Return an instruction-tuned model's log odds of answering yes to each claim."""
    tokenizer, network = load_pretrained(directory, select_device(device), "AutoModelForSeq2SeqLM")
    (yes_id, *_), (no_id, *_) = tokenizer(["yes", "no"], add_special_tokens=False)["input_ids"]

    def compute_log_odds(inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        start = torch.full_like(inputs["input_ids"][:, :1], network.config.decoder_start_token_id)
        logits: torch.Tensor = network(**inputs, decoder_input_ids=start, use_cache=False).logits
        return logits[:, 0, yes_id] - logits[:, 0, no_id]

    encoded = tokenizer([QUESTION_TEMPLATE.format(*claim) for claim in claims])
    log_odds = run_network("Asking", tokenizer, network, encoded, compute_log_odds)
    return pd.DataFrame({"yes": log_odds})


def _compute_mask_evidence(
    directory: Path, claims: Sequence[Claim], device: str | None
) -> pd.DataFrame:
    """Return a masked LM's log probability of each attribute, relative to `BASELINE_WORDS`."""
    tokenizer, network = load_pretrained(directory, select_device(device), "AutoModelForMaskedLM")
    words, rows = np.unique([word for word, _ in claims], return_inverse=True)
    encoded = tokenizer([f" {attribute}" for _, attribute in claims], add_special_tokens=False)
    subword_ids, columns = np.unique([ids[0] for ids in encoded["input_ids"]], return_inverse=True)

    def predict_mask(inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        positions = (inputs["input_ids"] == tokenizer.mask_token_id).int().argmax(1)
        # Only the mask goes through the output layer, which is a third of the network's cost.
        hook = network.get_output_embeddings().register_forward_pre_hook(
            lambda _, arguments: arguments[0][range(len(positions)), positions]
        )
        logits: torch.Tensor = network(**inputs).logits
        hook.remove()
        return logits.log_softmax(1)[:, subword_ids]

    frame, mask = pd.DataFrame(), tokenizer.mask_token
    for name, template in MASK_TEMPLATES.items():
        texts = [template.format(word=word, mask=mask) for word in (*words, *BASELINE_WORDS)]
        scores = run_network("Filling masks", tokenizer, network, tokenizer(texts), predict_mask)
        frame[name] = (scores - scores[len(words) :].mean(axis=0))[rows, columns]
    return frame


def compute_legacy_evidence(
    kind: str, directory: Path, lexicon: Lexicon, claims: Sequence[Claim], device: str | None
) -> pd.DataFrame:
    """Like `compute_evidence`, for a `kind` that the config no longer offers."""
    if kind == "vectors":
        return _compute_vector_evidence(Vectors.load(directory), claims)
    if kind == "corpus":
        return _compute_corpus_evidence(directory, lexicon, claims)
    if kind == "entailment":
        network = TextNetwork(directory, "labels", MAX_CLAIM_SUBWORDS, select_device(device))
        frame = pd.DataFrame(network.encode(format_claims(claims)), columns=network.labels)
        return frame.drop(columns="neutral", errors="ignore")
    compute = _compute_question_evidence if kind == "question" else _compute_mask_evidence
    return compute(directory, claims, device)


@dataclass(frozen=True)
class LegacyClassifier:
    """A classifier with separate weights for each word, from the model in `directory`."""

    directory: Path
    kind: str  # kernel, product or logistic
    weights: list[list[float]]  # for each word: the evidence's weights, then a bias

    def compute_margins(self, evidence: Floats, rows: Integers) -> tuple[Floats, Floats]:
        """Return the margins and both words' scores. `rows` has each word's row of `evidence`."""
        weights, features = np.array(self.weights), evidence[rows]
        logits = np.einsum("wtf,wf->wt", features, weights[:, :-1]) + weights[:, -1:]
        scores = expit(logits)
        if self.kind == "kernel":
            return self._compute_kernel_margins(features), scores
        if self.kind == "product":
            return logit(scores[0] * (1 - scores[1])), scores
        return logits[0] - logits[1], scores

    def _compute_kernel_margins(self, features: Floats) -> Floats:
        with np.load(self.directory / "kernel.npz") as arrays:
            svm = dict(arrays)
        first, second = (features - svm["mean"]) / svm["deviation"]
        inputs = np.hstack([first, second, first - second])
        gamma, margins = KERNEL_GAMMA / inputs.shape[1], []
        for batch in np.array_split(inputs, len(inputs) // BATCH_SIZE + 1):
            kernel = np.exp(-gamma * cdist(batch, svm["support"], "sqeuclidean"))
            margins.append(kernel @ svm["coefficients"] + svm["intercept"])
        return np.concatenate(margins)


class QuotedTargetEncoder:
    """Wraps an ensemble member, `encoder`, that was tuned with its targets in quotation marks."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder, self.description = encoder, encoder.description

    def encode(self, usages: Sequence[Usage]) -> Floats:
        """Return a row for each of `usages`."""
        quoted = [
            Usage(f'{u.before}" {u.target} "{u.after}', u.start + 2, u.end + 2, u.lemma)
            for u in usages
        ]
        return self.encoder.encode(quoted)


@dataclass
class EnsembleEncoder:
    """Concatenates its members' unit vectors, so that its cosine is the mean of theirs."""

    members: list[Encoder]
    description: str
    calibration: Calibration

    def encode(self, usages: Sequence[Usage]) -> Floats:
        """Return a row for each of `usages`."""
        matrices = [member.encode(usages) for member in self.members]
        return np.hstack(matrices) / np.float32(len(matrices) ** 0.5)


def load_ensemble(model_directory: Path, options: LoadOptions) -> EnsembleEncoder:
    """Return the model of kind `tuned` in `model_directory`, loaded with `options`."""
    card = read_card(model_directory)
    member_settings = card["members"]
    members: list[Encoder] = []
    for name, values in member_settings.items():
        is_quoted, directory = values.pop("mark", False), model_directory / name
        # A member has no adapter: its network's own weights are the tuned ones.
        settings = AdapterConfig(**values | {"tuned_layers": 0})
        member_options = LoadOptions(device=options.device, base_directory=directory)
        member = TransformerEncoder(settings, member_options, directory)
        members.append(QuotedTargetEncoder(member) if is_quoted else member)
    names = " + ".join(values["name"] for values in member_settings.values())
    return EnsembleEncoder(members, f"{names}, tuned", read_calibration(model_directory, card))
