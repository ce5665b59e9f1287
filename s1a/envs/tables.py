"""What the environments that are played from a user's table have in common."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from s1a.errors import UsageError
from s1a.rows import Row, read_placed_rows

_ENDINGS = (".jsonl", ".json", ".csv", ".tsv", ".xlsx")


def table_in(data: Path, stems: Sequence[str]) -> Path:
    """`data` if it is a file; of a folder, the table named as the first of `stems`, or its only one."""
    if not data.is_dir():
        return data
    tables = sorted(
        path for path in data.iterdir() if path.name.lower().removesuffix(".gz").endswith(_ENDINGS)
    )
    for stem in stems:
        for table in tables:
            if table.name.lower().partition(".")[0] == stem:
                return table
    if len(tables) != 1:
        raise UsageError(f"{data} holds {len(tables)} tables, none named {stems[0]}; give --data the file.")
    return tables[0]


def read_table(path: Path) -> dict[str, Row]:
    """Rows by their place, with `Correct Answer` and `correct-answer` alike as `correctanswer`."""
    return {
        where: {"".join(filter(str.isalnum, name)): value for name, value in row.items()}
        for where, row in read_placed_rows(path).items()
    }


def column_of(rows: Sequence[Row], names: Iterable[str]) -> str | None:
    """The first of the names that any row has filled in."""
    return next((name for name in names if any(row.get(name) not in (None, "") for row in rows)), None)


def cell(value: object) -> str:
    return "" if value is None else str(value).strip()
