"""The list of published tables, which is data."""

import shlex
import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from s1a.errors import UsageError, one_line
from s1a.textfiles import read_text

ROOT = Path(__file__).resolve().parents[2]
TABLES = Path(__file__).with_name("tables.toml")
_PROGRAMS = {"s1a": [sys.executable, "-m", "s1a"], "python": [sys.executable]}


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    run: str = ""
    needs: list[str] = []
    baseline: bool = False
    skip: str = ""

    @model_validator(mode="after")
    def _is_runnable(self) -> "Table":
        if not self.skip and (self.run.partition(" ")[0] not in _PROGRAMS or "{model}" not in self.run):
            raise ValueError("`run` must start with s1a or python, and name {model}")
        return self

    def command(self, places: Mapping[str, str]) -> list[str]:
        """Filled in after it is split, so that a path with spaces stays one argument."""
        program, *arguments = shlex.split(self.run)
        return [*_PROGRAMS[program], *(_filled(each, places) for each in arguments)]

    def obstacle(self, places: Mapping[str, str]) -> str:
        """Why the table cannot be run, if it cannot."""
        if "{data}" in self.run and not places["data"]:
            return "it needs public data; give --data DIR or set S1A_DATA"
        lacking = [path for need in self.needs if not (ROOT / (path := _filled(need, places))).exists()]
        return self.skip or (f"it needs {', '.join(lacking)}" if lacking else "")


def load_tables(path: Path) -> dict[str, Table]:
    try:
        return {name: Table.model_validate(each) for name, each in tomllib.loads(read_text(path)).items()}
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        raise UsageError(f"{path} is not a list of tables ({one_line(error, 160)}); correct it.") from None


def _filled(text: str, places: Mapping[str, str]) -> str:
    for name, place in places.items():
        text = text.replace(f"{{{name}}}", place)
    return text
