"""context2vec and skip-thoughts: training, published checkpoints and encoders."""
