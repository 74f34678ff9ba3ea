"""Corpus formats, and tokenising a corpus into memory-mapped ids."""
