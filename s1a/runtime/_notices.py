"""What happened since the last look."""

from s1a.errors import one_line

_MOST_NOTICES = 20
_LONGEST_NOTICE = 600


class Notices:
    """Bounded, because a page can raise alerts and make requests without end."""

    def __init__(self) -> None:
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

    def take(self) -> tuple[str, ...]:
        more = [f"{self._dropped} more notices were left out."] if self._dropped else []
        lines, self._lines, self._dropped = self._lines, [], 0
        return (*lines, *more)
