"""Finds the data folders that ship with s1a, in a checkout or in an install."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent


def resource_dir(name: Literal["browser", "fixtures", "labelled", "policies"]) -> Path:
    installed = _PACKAGE / "_data" / name
    if installed.is_dir():
        return installed
    return _PACKAGE.parent / ("evals/labelled" if name == "labelled" else name)
