"""Readers for usages, rated pairs, triples and glossaries."""
