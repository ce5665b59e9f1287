"""What happened since the last look."""

from s1a.errors import one_line
from s1a.runtime._allowlist import AllowList
from s1a.runtime.urls import origin

_MOST_NOTICES = 20
_LONGEST_NOTICE = 600
_MOST_REFUSALS = 1000


class Notices:
    """Bounded, because a page can raise alerts and make requests without end."""

    def __init__(self, allowed: AllowList | None) -> None:
        self._allowed = allowed
        self._refused: dict[str, str] = {}
        self._lines: list[str] = []
        self._dropped = 0

    def add(self, text: str) -> None:
        line = one_line(text, _LONGEST_NOTICE)
        if line in self._lines:
            return
        if len(self._lines) < _MOST_NOTICES:
            self._lines.append(line)
        else:
            self._dropped += 1

    def add_refusal(self, url: str) -> None:
        """Refusals share one notice, or a page full of trackers would crowd out everything else."""
        if len(self._refused) < _MOST_REFUSALS:
            self._refused[origin(url)] = url

    def take_refusal(self, url: str) -> str:
        """For a refusal that is raised, and so needs no notice."""
        assert self._allowed
        self._refused.pop(origin(url), None)
        return self._allowed.refusal(url)

    def take(self) -> tuple[str, ...]:
        if self._allowed and self._refused:
            self._lines.append(self._allowed.refusal(*self._refused.values()))
            self._refused.clear()
        more = [f"{self._dropped} more notices were left out."] if self._dropped else []
        lines, self._lines, self._dropped = self._lines, [], 0
        return (*lines, *more)
