"""Verified downloads, and Hugging Face models."""
