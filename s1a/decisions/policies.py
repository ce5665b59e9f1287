"""A policy is a folder: `policy.toml` holds a question and its thresholds, beside any weights."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from s1a.decisions.policy_file import FILE_NAME, LocalHead, PolicyFile, checked, policy_file, read_policy
from s1a.decisions.questions import Choice, Content, Noul, Question, Score
from s1a.errors import SetupError, UsageError
from s1a.resources import resource_dir
from s1a.rows import truth_of
from s1a.textfiles import user_path

__all__ = ["LocalHead", "Policies", "Policy", "PolicyFile"]


@dataclass(frozen=True)
class Policy:
    name: str
    spec: PolicyFile
    folders: tuple[Path, ...]
    """The user's folder first, then the bundled one that it overrides."""

    def question(self, options: Mapping[str, Content | None] | None = None) -> Question:
        """This policy's question. `options` come before any that the policy itself lists."""
        spec = self.spec
        if spec.type == "score":
            return Score(spec.instructions, spec.criteria or [], policy=self.name)  # type: ignore[arg-type]
        if isinstance(spec.criteria, list):
            raise UsageError(
                f"Policy {self.name} is a {spec.type}; write its criteria as a table, not a list."
            )
        if spec.type == "noul":
            return Noul(spec.instructions, spec.criteria, policy=self.name)
        listed = {name: about or None for name, about in (spec.criteria or {}).items()}  # TOML has no null
        return Choice(spec.instructions, {**(options or {}), **listed}, policy=self.name)

    def threshold(self, name: str, backend: str, fallback: float = 0.5) -> float:
        for scope in (backend, "default"):
            if name in self.spec.thresholds.get(scope, {}):
                return self.spec.thresholds[scope][name]
        return fallback

    def file(self, name: str) -> Path:
        for folder in self.folders:
            if (folder / name).is_file():
                return folder / name
        raise SetupError(f"Policy {self.name} needs {self.folders[0] / name}; restore it or reinstall s1a.")


class Policies:
    """The bundled policies, overlaid key by key with those in a user's directory."""

    def __init__(self, directory: str | Path | None = None) -> None:
        self._roots = [resource_dir("policies")]
        self._loaded: dict[str, Policy] = {}
        if directory is not None:
            root = user_path(directory)
            if not (names := _names_in(root)):
                advice = "its parent" if policy_file(root) else f"the folder that holds NAME/{FILE_NAME}"
                raise UsageError(f"{root} holds no policy folder; give {advice}.")
            self._roots.insert(0, root)
            # A mistake in the user's files should show at the start, not in the middle of a run.
            for name in sorted(names):
                self.get(name)

    def names(self) -> list[str]:
        return sorted({name for root in self._roots for name in _names_in(root)})

    def get(self, name: str) -> Policy:
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        return self._loaded[name]

    def find(self, name: str | None) -> Policy | None:
        return None if name is None else self.get(name)

    def _load(self, name: str) -> Policy:
        is_name = isinstance(name, str) and name not in ("", "..") and Path(name).name == name
        files = [path for root in self._roots if is_name and (path := policy_file(root / name))]
        if not files or name not in os.listdir(files[0].parents[1]):  # noqa: PTH208 - a disk may ignore case
            raise UsageError(f"There is no policy {name!r}; choose from {', '.join(self.names())}.")
        merged: dict[str, Any] = {}
        for path in reversed(files):
            changes = read_policy(path)
            local = changes.get("local")
            if isinstance(local, dict) and local.get("head") == "fitted":
                merged.pop("local", None)  # it reads nothing of what the bundled head shares
            if (merged | changes).get("type") == "noul" and isinstance(changes.get("criteria"), dict):
                changes["criteria"] = _with_true_and_false(changes["criteria"])
            merged = _overlay(merged, changes)
        return Policy(name, checked(merged, files[0]), tuple(path.parent for path in files))


def _names_in(root: Path) -> set[str]:
    return {folder.name for folder in root.glob("*/") if policy_file(folder)}


def _with_true_and_false(criteria: Mapping[str, Any]) -> dict[str, Any]:
    names = {True: "true", False: "false"}
    return {name if (truth := truth_of(name)) is None else names[truth]: criteria[name] for name in criteria}


def _overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlay(base[key], value) if both_tables else value
    return merged
