"""Tables of named fields: read as people save them, and written so that a spreadsheet runs nothing."""

from s1a.rows.fields import Row, read_label, spelling, truth_of
from s1a.rows.reading import read_placed_rows, read_rows
from s1a.rows.writing import write_csv

__all__ = ["Row", "read_label", "read_placed_rows", "read_rows", "spelling", "truth_of", "write_csv"]
