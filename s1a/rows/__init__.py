"""Tables of named fields: read as people save them, and written so that a spreadsheet runs nothing."""

from s1a.rows.reading import Row, read_label, read_rows, truth_of
from s1a.rows.writing import write_csv

__all__ = ["Row", "read_label", "read_rows", "truth_of", "write_csv"]
