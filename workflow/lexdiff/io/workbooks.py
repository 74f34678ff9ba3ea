"""Writes a table as an xlsx workbook, in which text is never a formula."""

import io
import re

import pandas as pd

from lexdiff.errors import LexdiffError

MAX_ROWS, MAX_CELL_LENGTH = 1_048_575, 32_767  # Excel's limits, less the header
# XML cannot hold these. One character replaces each, so that offsets into the text still hold.
ILLEGAL_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def build_workbook(frame: pd.DataFrame, name: str) -> bytes:
    """Return `frame` without its index as an xlsx file, which messages call `name`."""
    from openpyxl import Workbook  # slow to import
    from openpyxl.cell import WriteOnlyCell

    def create_cell(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return value
        text = ILLEGAL_CHARACTER.sub("\ufffd", str(value)).replace("\r", "_x000D_")
        if len(text) > MAX_CELL_LENGTH:
            raise LexdiffError(f"{name}: a cell exceeds {MAX_CELL_LENGTH:,} characters. Use CSV.")
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        return cell

    if len(frame) > MAX_ROWS:
        raise LexdiffError(f"{name}: a sheet holds {MAX_ROWS:,} rows, got {len(frame):,}. Use CSV.")
    sheet = (workbook := Workbook(write_only=True)).create_sheet("lexdiff")
    sheet.freeze_panes = "A2"
    for row in [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]:
        sheet.append(list(map(create_cell, row)))
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()
