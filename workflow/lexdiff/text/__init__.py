"""Text normalisation, tokenisers, lemmas and stop lists."""
