"""How far a chore has come, as far as the history tells. The prompt never describes the scene."""

from collections import Counter
from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question
from s1a.decisions.text import words
from s1a.serve.embodied.chore import SLICED, TREATMENTS, Chore, Skills, kind_of, parts_of
from s1a.serve.embodied.prompt import Step

STEP = "chore-step"

_CARRIED = ("thing", "container", "knife")
_ROLES = (*_CARRIED, "place", "appliance", "tap", "surface")


class Progress:
    def __init__(self, chore: Chore, skills: Skills) -> None:
        self._chore, self._skills = chore, skills
        self._at = self._held = self._running = self._hider = ""
        self._lies_in: dict[str, str] = {}
        self._delivered: Counter[tuple[str, str]] = Counter()
        self._open: set[str] = set()
        self._sliced: set[str] = set()
        self._treated: set[str] = set()
        self._ruled_out: set[str] = set()

    def note(self, step: Step) -> None:
        verb, name = parts_of(step.action)
        if name and kind_of(name) == kind_of(self._at) and verb != "find":
            name = self._at
        if step.failed:
            self._note_failure(verb, name, step.feedback)
        else:
            self._note_success(verb, name)

    def facts(self) -> dict[str, Any]:
        kind, thing, appliance = self._chore.kind, kind_of(self.who("thing")), self.who("appliance")
        held = (role for role in _CARRIED if self._held == kind_of(self.who(role)))
        return {
            "kind": kind,
            "holding": next(held, "other") if self._held else "nothing",
            "at": {role: bool(self._at) and self._at == self.who(role) for role in (*_ROLES, "hider")},
            "shut_here": self._is_shut(self._at),
            "appliance_shut": self._is_shut(appliance),
            "hidden": bool(self._hider),
            "running": bool(self._running),
            "to_slice": self._cast("thing")[0].startswith(SLICED) and thing not in self._sliced,
            "to_treat": kind in TREATMENTS and thing not in self._treated,
            "in_appliance": self._is_in("appliance"),
            "in_container": self._is_in("container"),
        }

    def steps(self) -> dict[str, str]:
        """The listed action that each of the policy's steps stands for, where there is one."""
        wanted = {f"find {role}": ("find", self.who(role)) for role in (*_ROLES, "hider")}
        wanted |= {f"pick up {role}": ("pick up", self.who(role)) for role in _CARRIED}
        wanted |= {verb: (verb, self._at) for verb in ("open", "close", "turn on", "slice")}
        wanted |= {
            "turn off": ("turn off", self._running),
            "put down": ("put down", ""),
            "drop": ("drop", ""),
        }
        return {step: action for step, parts in wanted.items() if (action := self._skills.action(*parts))}

    def who(self, role: str) -> str:
        return self._hider if role == "hider" else self._cast(role)[1]

    def _cast(self, role: str) -> tuple[str, str, float]:
        """The likeliest option that has an instance left, that instance, and the option's probability."""
        taken = kind_of(self.who("thing")) if role in ("container", "place") else ""
        for option, probability in self._chore.cast.get(role, ()):
            kind = option.removeprefix(SLICED)
            left = [name for name in self._skills.instances(kind) if name not in self._ruled_out]
            if left and kind != taken:
                done = sum(count for (moved, _), count in self._delivered.items() if moved == kind)
                is_second = role == "thing" and self._chore.kind == "two" and done == 1
                return option, left[min(is_second, len(left) - 1)], probability
        return "", "", 1.0

    def _is_shut(self, name: str) -> bool:
        return name not in self._open and self._skills.action("open", name) is not None

    def _is_in(self, role: str) -> bool:
        return self._lies_in.get(kind_of(self.who("thing"))) == self.who(role) != ""

    def _note_success(self, verb: str, name: str) -> None:
        kind, thing = self._chore.kind, kind_of(self.who("thing"))
        if verb == "find":
            self._at = name
        elif verb == "pick up":
            self._held = kind_of(name)
            self._lies_in.pop(self._held, None)
        elif verb in ("put down", "drop"):
            self._let_go(self._at if verb == "put down" else "")
        elif verb == "open":
            self._open.add(name)
            self._hider = "" if name == self._hider else self._hider
        elif verb == "close":
            self._open.discard(name)
        elif verb == "slice":
            self._sliced.add(kind_of(name))
        elif verb == "turn on" and kind == "examine":
            if self._held == thing:
                self._doubt()
        elif verb in ("turn on", "turn off"):
            self._running = name if verb == "turn on" else ""
        if verb == ("close" if kind == "cool" else "turn on") and self._is_in("appliance"):
            self._treated.add(thing)

    def _let_go(self, where: str) -> None:
        facts, held, self._held = self.facts(), self._held, ""
        self._lies_in[held] = where
        is_ready = not (facts["to_slice"] or facts["to_treat"])
        is_load = facts["holding"] == ("container" if facts["kind"] == "contain" else "thing")
        if is_ready and is_load and where == self.who("place"):
            self._delivered[held, where] += 1
            if self._delivered[held, where] == 1 + (facts["kind"] == "two"):
                self._doubt()

    def _doubt(self) -> None:
        """Success ends an episode, so a request after the last step shows that a part was miscast."""
        roles = ("thing",) if self._chore.kind == "examine" else ("thing", "place", "container")
        weakest = min(roles, key=lambda role: self._cast(role)[2])
        self._ruled_out.update(self._skills.instances(kind_of(self.who(weakest))))
        self._delivered.clear()

    def _note_failure(self, verb: str, name: str, feedback: str) -> None:
        said = words(feedback)
        if verb in ("pick up", "slice") and (hider := self._named_hider(said, name)):
            self._hider = hider
        elif "holding" in said and verb in ("pick up", "put down", "drop"):
            self._held = (self._held or "something") if verb == "pick up" else ""
        elif verb == "open" and name == self._at:
            self._note_success(verb, name)  # it may be open already, and the next step will tell
        elif verb in ("close", "turn off") or (verb == "turn on" and self._chore.kind != "examine"):
            self._note_success(verb, name)
        elif verb == "find" or name == self._at:
            self._ruled_out.add(name)
            self._hider = "" if name == self._hider else self._hider
        elif verb == "put down" and not self._is_shut(self._at):
            self._ruled_out.add(self._at)

    def _named_hider(self, said: list[str], sought: str) -> str:
        text = f" {' '.join(said)} "
        names = [
            name
            for kind in self._skills.kinds("open")
            if kind != kind_of(sought) and f" {' '.join(words(kind))} " in text
            for name in self._skills.instances(kind)
            if name not in self._open | self._ruled_out
        ]
        exact = (name for name in names if name != kind_of(name) and f" {' '.join(words(name))} " in text)
        return next(exact, names[0] if names else "")


def usual_step(facts: Any) -> str:
    """The way that each kind of chore is done, as a rule. The embedded head is taught by it."""

    def at(role: str, step: str) -> str:
        return step if facts["at"][role] else f"find {role}"

    held, kind = facts["holding"], facts["kind"]
    if facts["running"]:
        return "turn off"
    if facts["hidden"]:
        return at("hider", "open")
    wanted = "knife" if facts["to_slice"] else "container" if facts["in_container"] else "thing"
    if held == "nothing":
        if wanted == "thing" and facts["in_appliance"]:
            if facts["to_treat"] and kind == "clean":
                return at("tap", "turn on")
            if facts["to_treat"] and not facts["appliance_shut"]:
                return at("appliance", "close")
            if facts["appliance_shut"]:
                return at("appliance", "turn on" if facts["to_treat"] and kind == "heat" else "open")
        return at(wanted, f"pick up {wanted}")
    if held != wanted:
        return at("surface", "put down")
    if held == "knife":
        return at("thing", "slice")
    if kind == "examine":
        return at("place", "turn on")
    goal = (
        "appliance" if facts["to_treat"] else "container" if (kind, held) == ("contain", "thing") else "place"
    )
    return at(goal, "open" if facts["shut_here"] else "put down")


@register_rule(STEP)
def usual_step_on_offer(state: Any, question: Question) -> str:
    step = usual_step(state)
    return step if step in question.outcomes else question.outcomes[0]
