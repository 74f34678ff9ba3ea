"""The obvious torch loops: batches in the order that they come, padded to their longest row."""

import numpy as np
import torch
import transformers

from lexdiff.models.recurrent import context2vec, skip_thoughts
from lexdiff.models.recurrent.training import MAX_SENTENCE_LENGTH, Sentences

CPU = torch.device("cpu")


def _fit_model(model, loss, sentences, indices, settings):
    for module in model.modules():
        module.sparse = False
    optimizer, rng = torch.optim.Adam(model.parameters()), np.random.default_rng(0)
    seen = 0
    while seen < settings.tokens:
        batch = rng.choice(indices, settings.batch)
        padded = sentences.build_batch(batch, MAX_SENTENCE_LENGTH)
        optimizer.zero_grad()
        loss(batch, padded).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5)
        optimizer.step()
        seen += int(padded.lengths.sum())


def train_context2vec(corpus, settings):
    """With our network and our loss, so that only the loop differs."""
    text = Sentences(corpus, settings.vocabulary, context2vec.SPECIALS, context2vec.UNKNOWN, CPU)
    model = context2vec.Context2Vec(len(text.words), settings.embedding, settings.hidden)
    noise = torch.tensor(text.counts**0.75)

    def compute_loss(_, padded):
        return context2vec.compute_negative_sampling_loss(model, padded, noise)

    _fit_model(model, compute_loss, text, np.arange(text.training), settings)


def train_skip_thoughts(corpus, settings):
    specials = skip_thoughts.SPECIALS, skip_thoughts.UNKNOWN
    text = Sentences(corpus, settings.vocabulary, *specials, CPU)
    encoder, sizes = skip_thoughts.create_untrained_encoder(len(text.words), settings)
    counts = torch.tensor(text.counts)
    decoders = skip_thoughts.Decoders(sizes["words"], settings.embedding, sizes["uni"], counts)

    def compute_loss(batch, padded):
        sides = [
            text.build_batch(batch + side, skip_thoughts.MAX_NEIGHBOUR_LENGTH) for side in (-1, 1)
        ]
        return decoders(encoder.encode_halves(padded), sides)

    indices = text.filter_document_interior(np.arange(text.training))
    _fit_model(torch.nn.ModuleList([encoder, decoders]), compute_loss, text, indices, settings)


def load_frozen_encoder(directory):
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory)
    network = transformers.AutoModel.from_pretrained(directory)

    @torch.no_grad()
    def encode(usages):
        rows = []
        for batch in (usages[start : start + 32] for start in range(0, len(usages), 32)):
            texts = [f" {usage.text}" for usage in batch]
            inputs = tokenizer(
                texts, padding=True, return_tensors="pt", return_offsets_mapping=True
            )
            offsets = inputs.pop("offset_mapping") - 1
            layers = network(**inputs, output_hidden_states=True).hidden_states[-4:]
            for usage, states, spans in zip(
                batch, torch.stack(layers).mean(0), offsets, strict=True
            ):
                rows.append(states[(spans[:, 0] < usage.end) & (spans[:, 1] > usage.start)].mean(0))
        return torch.stack(rows).numpy()

    return encode
