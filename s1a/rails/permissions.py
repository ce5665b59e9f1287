"""What the user lets the agent do. These limits are code, so they hold when the guard is fooled."""

import re
from collections.abc import Iterable
from pathlib import Path

from s1a.errors import UsageError, one_line
from s1a.rails.secrets import Secrets
from s1a.runtime.urls import normalise_url
from s1a.textfiles import user_path

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.IGNORECASE)
_PASTE_KEYS = {"v", "keyv", "insert", "paste"}


class Permissions:
    def __init__(
        self,
        *,
        secrets: Iterable[str] = (),
        uploads: Iterable[str | Path] = (),
        schemes: Iterable[str] = (),
        evaluate: bool = False,
    ) -> None:
        self.secrets = Secrets(secrets)
        self.uploads = [user_path(path).resolve() for path in _each(uploads)]
        self.evaluate = evaluate
        self.last_start: str | None = None
        """Gives its origin to the secrets that name none, in a task that names no address."""
        self._schemes = {"http", "https", *(str(scheme).lower().rstrip(":/") for scheme in _each(schemes))}
        for path in self.uploads:
            if not path.exists():
                raise UsageError(f"The upload {path} does not exist; name a file or folder that does.")
        if evaluate and self.secrets:
            raise UsageError(
                "A script could read a typed secret back; allow either secrets or evaluate, not both."
            )

    def address(self, typed: str) -> str:
        """The address to open, if its scheme is allowed."""
        url = normalise_url(typed)
        if url != "about:blank":
            self._check_scheme(url)
        return url

    def check_link(self, href: str | None) -> None:
        # These run or come from the page's own script, as a button's handler does.
        if href and not href.startswith(("javascript:", "blob:")):
            self._check_scheme(href)

    def check_key(self, key: str) -> None:
        *modifiers, last = key.lower().split("+")
        capital_v = modifiers == ["shift"] and last != "insert"
        if self.secrets and last in _PASTE_KEYS and (modifiers or last == "paste") and not capital_v:
            raise UsageError("Pasting could carry a secret to another site; use browser_type instead.")

    def upload(self, named: str) -> Path:
        """The real file, if it is or lies in something that the user named. Links are followed first."""
        path = user_path(named).resolve()
        if not any(path.is_relative_to(allowed) for allowed in self.uploads) or not path.is_file():
            allowed = ", ".join(map(str, self.uploads)) or "none"
            raise UsageError(
                f"{one_line(named, 80)} is not a file that the user allowed; allowed: {allowed}."
            )
        return path

    def _check_scheme(self, url: str) -> None:
        found = _SCHEME.match(url)
        scheme = found[1].lower() if found else ""
        if scheme not in self._schemes:
            raise UsageError(
                f"The agent may not open {scheme}: addresses; use http or https, "
                f"or have the user allow it (--allow-scheme {scheme})."
            )


def _each(given: Iterable[str | Path]) -> Iterable[str | Path]:
    return [given] if isinstance(given, str | Path) else given
