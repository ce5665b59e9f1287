"""Puts figures into a page of the manual."""

from s1a.errors import UsageError

BEGIN, END = "<!-- results: begin -->", "<!-- results: end -->"


def between_markers(document: str, tables: str) -> str:
    before, begin, rest = document.partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise UsageError(f"The document has no place for results; put back the lines {BEGIN} and {END}.")
    return f"{before}{begin}\n\n{tables}\n\n{end}{after}"
