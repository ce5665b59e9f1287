"""Writes a trained policy's folder, and keeps whatever that replaces."""

import json
import re
import shutil
import tempfile
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from s1a.decisions.local.guards.injection_ngrams import BUCKETS
from s1a.decisions.local.head import save_weights
from s1a.decisions.policies import LocalHead, PolicyFile
from s1a.decisions.text import repair
from s1a.errors import UsageError
from s1a.resources import resource_dir

WEIGHTS_FILE = "fitted.npz"
_NAME = re.compile(r"[^\W_][\w.-]{0,79}")


def check_place(out: Path, name: str) -> None:
    """Fails before the training does, rather than after it."""
    if not _NAME.fullmatch(name):
        raise UsageError(f"A policy cannot be named {name!r}; use letters, digits and hyphens.")
    folder = (out / name).resolve()
    for own in (resource_dir("policies").resolve(), Path(__file__).resolve().parents[1]):
        if folder.is_relative_to(own):
            raise UsageError(
                f"{out} is part of s1a itself, which training never changes; give another --out."
            )
    try:
        tempfile.TemporaryFile(dir=next(each for each in (folder, *folder.parents) if each.exists())).close()
    except OSError as error:
        raise UsageError(f"Cannot write in {folder} ({error.strerror}); give another --out.") from None


def write_policy(
    folder: Path, spec: PolicyFile, thresholds: Mapping[str, float], weights: Mapping[str, Any]
) -> None:
    """The policy and its fitted head, in a new folder."""
    local = LocalHead(head="fitted", weights=WEIGHTS_FILE)
    trained = spec.model_copy(update={"local": local, "thresholds": spec.thresholds | {"local": thresholds}})
    folder.mkdir(parents=True)
    (folder / "policy.toml").write_text(_toml(trained.model_dump(exclude_none=True)), encoding="utf-8")
    save_weights(folder / WEIGHTS_FILE, weights)
    if folder.name == "injection":
        # The bundled first stage would keep from the new head just the attacks that it was trained to add.
        save_weights(
            folder / "first-stage.npz", {"ngrams": np.zeros(BUCKETS, np.int8), "cut": np.array(-1.0)}
        )


def install(draft: Path, folder: Path) -> Path | None:
    """Moves the draft's files in. Returns the folder that now holds any files of the same names."""
    names = sorted((path.name for path in draft.iterdir()), key=lambda name: name == "policy.toml")
    kept = None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if replaced := [name for name in names if (folder / name).exists()]:
            (folder / "previous").mkdir(exist_ok=True)
            kept = Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M%S}-", dir=folder / "previous"))
            for name in replaced:
                shutil.copy2(folder / name, kept / name)
        for name in names:
            shutil.copyfile(draft / name, folder / f".{name}.new")
        for name in names:
            (folder / f".{name}.new").replace(folder / name)
    except OSError as error:
        raise UsageError(f"Cannot write in {folder} ({error.strerror}); give another --out.") from None
    return kept


def _toml(table: Mapping[str, Any], path: str = "") -> str:
    lines = [
        f"{_key(key)} = {_value(value)}\n" for key, value in table.items() if not isinstance(value, dict)
    ]
    inner = [_toml(value, f"{path}{_key(key)}.") for key, value in table.items() if isinstance(value, dict)]
    return "".join([f"\n[{path[:-1]}]\n" if path and lines else "", *lines, *inner])


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, float):
        return repr(value)
    return repair(json.dumps(value, ensure_ascii=False)).replace("\x7f", "\\u007f")
