"""A policy is a folder: `policy.toml` holds a question and its thresholds, beside any weights."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from s1a.decisions.questions import Choice, Content, Noul, Question, Score
from s1a.errors import SetupError, UsageError, one_line
from s1a.resources import resource_dir
from s1a.textfiles import read_text, user_path

POLICY_FORMAT = 1
_FILE_NAME = "policy.toml"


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
            if not any(root.glob(f"*/{_FILE_NAME}")):
                raise UsageError(f"{root} holds no policy; give the folder that holds NAME/{_FILE_NAME}.")
            self._roots.insert(0, root)
            # A mistake in the user's files should show at the start, not in the middle of a run.
            for path in root.glob(f"*/{_FILE_NAME}"):
                self.get(path.parent.name)

    def names(self) -> list[str]:
        return sorted({path.parent.name for root in self._roots for path in root.glob(f"*/{_FILE_NAME}")})

    def get(self, name: str) -> Policy:
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        return self._loaded[name]

    def find(self, name: str | None) -> Policy | None:
        return None if name is None else self.get(name)

    def _load(self, name: str) -> Policy:
        if name not in self.names():
            raise UsageError(f"There is no policy {name!r}; choose from {', '.join(self.names())}.")
        folders = tuple(root / name for root in self._roots if (root / name / _FILE_NAME).is_file())
        merged: dict[str, Any] = {}
        for folder in reversed(folders):
            changes = _read_toml(folder / _FILE_NAME)
            local = changes.get("local")
            if isinstance(local, dict) and local.get("head") == "fitted":
                merged.pop("local", None)  # it reads nothing of what the bundled head shares
            merged = _overlay(merged, changes)
        try:
            return Policy(name, PolicyFile.model_validate(merged), folders)
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, problem["loc"]))
            raise UsageError(f"{folders[0] / _FILE_NAME}: correct `{key}` ({problem['msg']}).") from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        data = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {one_line(error)}; correct that line.") from None
    version = data.get("format", POLICY_FORMAT)
    if isinstance(version, int) and version > POLICY_FORMAT:
        raise UsageError(f"{path} has format {version}, from a later release; upgrade s1a.")
    return data


def _overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlay(base[key], value) if both_tables else value
    return merged
