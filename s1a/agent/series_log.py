"""The log of a series of episodes, which stays of a size that a person can open."""

from typing import Any

from s1a.agent.run_log import RunLog

MOST_MOVES = 2000
_OF_A_MOVE = ("reset", "decision", "pick", "turn")


class SeriesLog(RunLog):
    """Past `MOST_MOVES`, an episode leaves only its result. What a server was asked is always kept."""

    def __init__(self, *, is_full: bool = False, **about: Any) -> None:
        self._is_full, self._is_abridged, self._moves = is_full, False, 0
        super().__init__("play", **about)

    def write(self, event: str, **fields: Any) -> None:
        self._moves += event == "pick"
        is_first_past = event == "reset" and self._moves >= MOST_MOVES and not self._is_abridged
        if is_first_past and not self._is_full:
            self._is_abridged = True
            super().write("abridged", from_seed=fields["seed"])
        was_sent = event == "decision" and ("error" in fields or fields["usage"]["requests"])
        if not self._is_abridged or event not in _OF_A_MOVE or was_sent:
            super().write(event, **fields)
