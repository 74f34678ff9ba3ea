"""Readers for all input data."""
