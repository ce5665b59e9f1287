"""Finds and reads the file that states a policy, as people save one."""

import json
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from s1a.errors import UsageError, one_line
from s1a.rows import read_placed_rows, spelling, truth_of
from s1a.rows.documents import json_document, toml_document
from s1a.textfiles import read_text, unfenced

POLICY_FORMAT = 1
FILE_NAME = "policy.toml"
# Notepad adds .txt unasked.
_OTHER_NAMES = r"policy(?:\.(?:toml|jsonl?|[ct]sv))?(?:\.txt)?"


class LocalHead(BaseModel):
    """How the embedded model answers: the kind of head and its weights file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    head: str
    weights: str
    shares: str | None = None
    """Another policy, whose weights this head reads as well."""


class PolicyFile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: int = POLICY_FORMAT
    type: Literal["noul", "choice", "score"]
    instructions: str = Field(min_length=1)
    criteria: dict[str, str] | list[str] | None = None
    on_failure: Literal["stop", "yes", "no"] = "stop"
    """What the caller does when no valid answer comes: stop with the error, or carry on as if told so."""
    thresholds: dict[str, dict[str, float]] = {}
    """By backend, then by name. The backend `default` stands for those not listed."""
    local: LocalHead | None = None

    @field_validator("thresholds")
    @classmethod
    def _comparable(cls, thresholds: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
        if any(math.isnan(value) for named in thresholds.values() for value in named.values()):
            raise ValueError("nothing ever reaches a threshold of nan")
        return thresholds


def policy_file(folder: Path) -> Path | None:
    """`policy.toml` comes first, because training writes it."""
    if os.path.isfile(folder / FILE_NAME):  # noqa: PTH113 - it never raises
        return folder / FILE_NAME
    if not os.path.isdir(folder):  # noqa: PTH112
        return None
    found = [
        path
        for path in sorted(folder.glob("[pP]*"))
        if re.fullmatch(_OTHER_NAMES, path.name, re.IGNORECASE) and path.is_file()
    ]
    if len(found) > 1:
        raise UsageError(f"{folder} has both {found[0].name} and {found[1].name}; keep one.")
    return found[0] if found else None


def read_policy(path: Path) -> dict[str, Any]:
    """The keys that the file gives, in our spelling."""
    keys = _lower_keys(_document(path), path)
    version = spelling(keys.get("format", POLICY_FORMAT))
    if version.isdecimal() and float(version) > POLICY_FORMAT:
        raise UsageError(f"{path} has format {one_line(version, 20)}, from a later release; upgrade s1a.")
    if isinstance(keys.get("type"), str):
        keys["type"] = spelling(keys["type"]).replace("yes/no", "noul")
    if "on_failure" in keys:
        truth = truth_of(keys["on_failure"])
        keys["on_failure"] = spelling(keys["on_failure"]) if truth is None else "yes" if truth else "no"
    if isinstance(criteria := keys.get("criteria"), dict):
        keys["criteria"] = {name: "" if about is None else about for name, about in criteria.items()}
    if isinstance(keys.get("local"), dict):
        keys["local"] = _lower_keys(keys["local"], path)
    if isinstance(keys.get("thresholds"), dict):
        keys["thresholds"] = {
            backend: _lower_keys(named, path) if isinstance(named, dict) else named
            for backend, named in _lower_keys(keys["thresholds"], path).items()
        }
    return keys


def checked(keys: Mapping[str, Any], path: Path) -> PolicyFile:
    """`path` is the file to blame."""
    try:
        return PolicyFile.model_validate(keys)
    except ValidationError as error:
        # A mistyped key also leaves the right one missing.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    parts = [str(part) for part in problem["loc"][: 1 if problem["loc"][0] == "criteria" else None]]
    key, where = one_line(".".join(parts), 80), _place(path, parts)
    if problem["type"] == "missing":
        raise UsageError(f"{path} has no `{key}`; add it.")
    if problem["type"] == "extra_forbidden":
        import difflib

        known = list((LocalHead if len(parts) > 1 else PolicyFile).model_fields)
        meant = difflib.get_close_matches(parts[-1], known, n=1) or known
        raise UsageError(f"{where} has the unknown key `{key}`; use {', '.join(meant)}.")
    cause = "It should be a table or a list of texts" if key == "criteria" else problem["msg"]
    raise UsageError(f"{where} has a wrong `{key}` ({one_line(cause)}); correct it.")


def _document(path: Path) -> dict[str, Any]:
    text = unfenced(read_text(path))
    if re.search(r'(?im)^[ "]*key[ "]*[,;\t|][ "]*value[ ",;\t|]*$', text[:2000].partition("=\x20")[0]):
        return _from_table(path)
    if not re.match(r"(?:\s*+(?:#|//)[^\n]*+)*+\s*+(?:\[\s*)?\{", text):
        return toml_document(str(path), text)
    whole = json_document(str(path), text)
    whole = whole[0] if isinstance(whole, list) and len(whole) == 1 else whole
    if not isinstance(whole, dict):
        raise UsageError(f"{path} holds several objects; give each policy a folder of its own.")
    return whole


def _from_table(path: Path) -> dict[str, Any]:
    """The columns `key` and `value`, with keys such as `criteria.billing` and `thresholds.local.sure`."""
    whole: dict[str, Any] = {}
    for where, row in read_placed_rows(path, ("key", "value")).items():
        key, value = str(row.get("key", "")), row.get("value", "")
        is_criterion = key.lower().startswith("criteria")
        *tables, name = key.split(".", 1 if is_criterion else 2)
        table = whole
        for each in tables:
            table = table.setdefault(each.lower(), {}) if isinstance(table, dict) else table
        if not isinstance(table, dict) or name in table:
            raise UsageError(f"{where} sets `{one_line(key, 80)}` again; keep one.")
        try:
            table[name] = json.loads(value) if is_criterion and not tables else value
        except (ValueError, TypeError, RecursionError):
            table[name] = value  # refused with the other wrong values
    return whole


def _lower_keys(table: Mapping[str, Any], path: Path) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        name = re.sub(r"^on[ -]?failure$", "on_failure", key.strip().lower())
        if name in lowered:
            earlier = lowered[name]
            if not (isinstance(earlier, dict) and isinstance(value, dict)) or earlier.keys() & value.keys():
                raise UsageError(f"{_place(path, [key])} sets `{one_line(name, 80)}` twice; keep one.")
            value = earlier | value
        lowered[name] = value
    return lowered


def _place(path: Path, parts: list[str]) -> str:
    """The line on which a dotted key's last part stands, as far as a search can tell."""
    text, at = read_text(path), -1
    for part in parts:
        pattern = rf"""(?im)(?:^|[\[{{.,])[ \t"']*+{re.escape(part)}["']?[ \t]*?[\]=:.,;\t|]"""
        if found := re.compile(pattern).search(text, max(at, 0)):
            at = found.end() - 1
    line = text.count("\n", 0, at) + 1
    return str(path) if at < 0 else f"{path}, line {line}"
