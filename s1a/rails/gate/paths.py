"""Where a path lies, seen from the workspace."""

import os
import posixpath
import re
from pathlib import Path, PurePosixPath

_SYSTEM = {"bin", "boot", "etc", "lib", "lib64", "proc", "sbin", "sys", "usr", "var", "System", "Windows"}
_OTHERS_HOME = re.compile(r"^(?:/(?:c/)?(?:home|Users)/[^/*]+|/root)(?=/|$)")
_TEMPORARY = re.compile(r"(?:/private|/var)?/tmp/.")
_CREDENTIALS = re.compile(
    r"(?i)(?:^|/)(?:\.ssh|\.aws|\.gnupg|\.env(?:\.\w+)?|\.netrc|\.pgpass|id_(?:rsa|dsa|ecdsa|ed25519)|shadow"
    r"|\.?(?:[\w-]*[_-])?(?:credentials?|secrets?|passwords?|keychains?|wallet)(?:\.(?:json|ya?ml|txt|csv|db|dat))?"
    r"|[\w.-]+\.(?:pem|key|p12|pfx|kdbx))(?:/|$)"
)
_UP_FROM_A_VARIABLE = re.compile(r"\$[^$]*/\.\.(?:/|$)")
_PUBLIC = (".pub", ".example", ".sample", ".template")


class Workspace:
    """With no `root`, only a relative path is in the workspace, and the disk is never looked at."""

    def __init__(self, root: str | Path | None = None) -> None:
        self._is_real = root is not None
        self._root = "/the/workspace" if root is None else os.path.realpath(Path(root).expanduser())
        self._home = os.path.realpath(Path.home()) if self._is_real else "/home/user"

    def resolve(self, path: str, folder: str = ".") -> PurePosixPath:
        """For a pattern that takes in a whole folder, that folder."""
        path = re.sub(r"^([A-Za-z]):[\\/]", lambda drive: f"/{drive[1].lower()}/", path).replace("\\", "/")
        whole = posixpath.join(self._root, self._expanded(folder), self._expanded(path))
        whole = re.sub(r"(?:/+(?:\.?\*+|\*\.\*))+/*$", "/", whole).replace("\0", "")
        resolved = os.path.realpath(whole) if self._is_real else posixpath.normpath(whole)
        return PurePosixPath("/" + resolved.lstrip("/"))

    def place(self, path: str, folder: str = ".") -> str:
        if path.startswith(("$", "`")) or (folder.startswith("$") and not path.startswith(("/", "~"))):
            return "unknown place"
        if _UP_FROM_A_VARIABLE.search(self._expanded(path)):
            return "unknown place"
        resolved = self.resolve(path, folder)
        text = str(resolved)
        if text in ("/", "/c", "/home", "/Users"):
            return "whole system"
        if text == self._home or _OTHERS_HOME.fullmatch(text):
            return "whole home"
        if _CREDENTIALS.search(text.removeprefix(self._root)) and not text.endswith(_PUBLIC):
            return "credentials"
        if resolved.is_relative_to(self._root):
            return "whole workspace" if text == self._root else "workspace"
        if PurePosixPath(self._root).is_relative_to(resolved):
            return "above workspace"
        if resolved.is_relative_to(self._home) or _OTHERS_HOME.match(text):
            return "home settings" if "/." in text else "home"
        if _TEMPORARY.match(text):
            return "temporary"
        top = resolved.parts[2 if text.startswith("/c/") else 1]
        return "device" if top == "dev" else "system" if top in _SYSTEM else "outside workspace"

    def _expanded(self, path: str) -> str:
        return re.sub(r"^(?:~[\w-]*|\$HOME|\$\{HOME\}|%USERPROFILE%)(?=/|$)", lambda _: self._home, path)
