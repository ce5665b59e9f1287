"""What a rail writes down, and whether it acts on it."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from s1a.agent.run_log import RunLog
from s1a.decisions.answers import Usage
from s1a.errors import S1aError


class RailLog:
    """A run log that is begun at its first record. A full disk never changes what the rail does."""

    def __init__(
        self, rail: str, model: str, *, shadow: bool = False, redact: Callable[[Any], Any] = lambda data: data
    ) -> None:
        self.shadow = shadow
        self.usage = Usage()
        self._about = {"rail": rail, "model": model, "shadow": shadow}
        self._redact = redact
        self._log: RunLog | None = None

    @property
    def directory(self) -> Path | None:
        return self._log.directory if self._log else None

    def write(self, event: str, **fields: Any) -> None:
        with contextlib.suppress(S1aError):
            self._log = self._log or RunLog("rail", self._redact, **self._about)
            self._log.write(event, **fields)

    def may_act(self, policy: str, action: str, **facts: Any) -> bool:
        """Records a verdict. In shadow mode that is all, and the answer is no."""
        self.write("verdict", policy=policy, action=action, acted=not self.shadow, **facts)
        return not self.shadow
