"""A table as the bytes of a CSV file. Apart from the report, whose plots are slow to import."""

import pandas as pd

from evalapp.formulas import guarded


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV in which no text can run as a spreadsheet formula. Numbers stay numbers."""
    safe = table.rename(columns=guarded)
    for name, column in safe.items():
        if pd.api.types.is_string_dtype(column.dtype):
            safe[name] = pd.Series(map(guarded, column), index=column.index, dtype=object)
    text = safe.to_csv(index=False, lineterminator="\r\n", float_format="%.10g")
    # Excel needs the byte order mark to read accents; without any, it would only trip others up.
    return str(text).encode("utf-8" if text.isascii() else "utf-8-sig")
