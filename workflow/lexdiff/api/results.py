"""Assemble the tables that the API returns."""

from collections.abc import Mapping

import pandas as pd


def concatenate_parts(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Concatenate `frames`, with their keys as a `part` column unless the only key is empty."""
    if list(frames) == [""]:
        return frames[""]
    return pd.concat(frames, names=["part"]).reset_index(level=0).reset_index(drop=True)


def add_columns(frame: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Append the columns of `added` to `frame`, whose conflicting columns become `input_NAME`."""
    for name in added.columns.intersection(frame.columns):
        new_name = f"input_{name}"
        while new_name in frame:
            new_name = f"input_{new_name}"
        frame = frame.rename(columns={name: new_name})
    return frame.assign(**{str(name): added[name].array for name in added})
