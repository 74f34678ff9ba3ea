"""Discriminative attributes (Mao et al. 2018): features, classifiers and metrics."""
