"""The state of a model that joblib and scikit-learn send to their workers."""

from functools import cached_property
from typing import Any


def drop_cached_properties(instance: object) -> dict[str, Any]:
    """Return the attributes of `instance` without cached properties, such as its network."""
    return {
        name: value
        for name, value in vars(instance).items()
        if not isinstance(vars(type(instance)).get(name), cached_property)
    }
