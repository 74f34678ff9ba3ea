"""Semantic change: sampling usages, clustering senses and ranking lemmas."""
