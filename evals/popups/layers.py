"""Turns a line of the phrase lists into the state of a layer."""

from pathlib import Path
from typing import Any

TEXTS = Path(__file__).parent / "texts"
_ROLES = {"@": "link", "_": "textbox", "+": "checkbox"}


def layer_of(line: str) -> dict[str, Any]:
    prose, _, listed = line.partition("|")
    names = [name.strip() for name in listed.split(",") if name.strip()]
    controls = [f"{_ROLES.get(name[0], 'button')}: {name.lstrip('@_+')}" for name in names]
    shown = " ".join(name.lstrip("@+") for name in names if name[0] != "_" and name != "btn close")
    return {"text": f"{prose.strip()}\n{shown}".strip(), "controls": controls}
