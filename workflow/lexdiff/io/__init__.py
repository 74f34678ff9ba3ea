"""Atomic files, archives, tables, model directories and the user cache."""
