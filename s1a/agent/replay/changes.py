"""Where a replay departs from its route. Each departure goes to the log, the user and the result."""

from collections.abc import Callable
from typing import Any

from s1a.agent.replay.plan import Plan
from s1a.agent.run_log import Log
from s1a.errors import one_line


class Changes:
    def __init__(self, plan: Plan, log: Log, tell: Callable[[str], None] | None, *, may_quote: bool) -> None:
        """`may_quote` is false for a run that was unguarded when this one is not."""
        self._quoted = ("element",) * may_quote + ("key", "direction")
        self._plan, self._log, self._tell = plan, log, tell
        self.repairs: list[dict[str, Any]] = []
        """The steps that the model was asked about. One past the last stands for the ending."""
        self.skips: list[dict[str, Any]] = []

    def describe(self, at: int) -> str:
        """In the user's words and those that the first run gave out, which have been through the guard."""
        legs, swap = self._plan.route.legs, self._plan.swap
        if at >= len(legs):
            return "the ending"
        leg = legs[at]
        said = (leg.arguments.get(name) for name in self._quoted)
        name = next(filter(None, said), "")
        name = swap.text(str(name), leg.mark.named_for if leg.mark else ())
        things = dict.fromkeys(
            swap.new[clue.value] for clue in (leg.mark.clues if leg.mark else ()) if clue.value
        )
        deed = leg.tool.removeprefix("browser_").replace("_", " ")
        named = f' "{one_line(name, 80)}"' if name else f" a {leg.mark.role}" if leg.mark else ""
        return deed + named + "".join(f' for "{one_line(thing, 60)}"' for thing in things)

    def repaired(self, at: int, why: str, now: str, probability: float | None = None) -> None:
        repair = {
            "step": at + 1,
            "was": self.describe(at),
            "why": why,
            "now": now,
            "probability": probability,
        }
        if any(one["step"] == at + 1 and one["now"] == now for one in self.repairs):
            return
        self.repairs.append(repair)
        self._log.write("repair", **repair)
        odds = "" if probability is None else f" (p={probability:.2f})"
        self._say(at, f"{why}, so the model was asked: {now}{odds}.")

    def cleared(self, at: int) -> None:
        self.repaired(at, "met a popup", "clear it")

    def has_cleared_before(self, at: int) -> bool:
        return any(one["step"] == at + 1 for one in self.repairs)

    def skipped(self, at: int, why: str) -> None:
        skip = {"step": at + 1, "was": self.describe(at), "why": why}
        self.came_after_all(at)
        self.skips.append(skip)
        self._log.write("skip", **skip)
        self._say(at, f"was skipped: {why}.")

    def came_after_all(self, at: int) -> None:
        self.skips = [one for one in self.skips if one["step"] != at + 1]

    def _say(self, at: int, what: str) -> None:
        is_ending = at >= len(self._plan.route.legs)
        if self._tell:
            self._tell(f"The ending {what}" if is_ending else f"Step {at + 1}, {self.describe(at)}, {what}")
