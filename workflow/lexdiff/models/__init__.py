"""Encoders, which map usages to a matrix. A zero row means that the usage is unknown."""
