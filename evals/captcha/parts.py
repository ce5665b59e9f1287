"""Puts phrases together into parts of pages, as s1a.agent.challenges would describe them."""

import random
from collections.abc import Callable
from typing import Any, TypeAlias

Part: TypeAlias = dict[str, Any]

PLAIN = ("plain tick", "plain field", "plain act", "plain page", "filler", "web", "prose")


class Parts:
    """Each maker draws a challenge if its argument is true, and else something that resembles one."""

    def __init__(self, lists: dict[str, list[str]], rng: random.Random) -> None:
        self._lists, self._rng = lists, rng

    @property
    def makers(self) -> tuple[Callable[[bool], Part], ...]:
        return self.tick_box, self.text_field, self.slider, self.choice, self.passage, self.frame, self.page

    def any(self, *names: str) -> str:
        return self._rng.choice(self._lists[self._rng.choice(names)])

    def maybe(self, chance: float, *names: str) -> str:
        return self.any(*names) if self._rng.random() < chance else ""

    def text(self, *lines: str, most_filler: int = 2) -> str:
        filler = [self.any("filler", "filler", "web") for _ in range(self._rng.randint(0, most_filler))]
        every = [line for line in (*lines, *filler) if line]
        self._rng.shuffle(every)
        return "\n".join(every)

    def context(self, purpose: str = "") -> str:
        """A challenge may guard any kind of page, so no purpose rules one out."""
        if purpose:
            return self.text(self.any(purpose), self.maybe(0.6, purpose), most_filler=1)
        topic = self.maybe(0.1, "about", "about", "setting", "pastime", "sent", "reason")
        return self.text(topic, self.maybe(0.2, "errand"), self.maybe(0.8, "filler"), most_filler=1)

    def size(self, widths: tuple[int, int], heights: tuple[int, int]) -> str:
        return f"{self._rng.randint(*widths)}x{self._rng.randint(*heights)}"

    def key(self, is_challenge: bool) -> str:
        return self.maybe(0.85, "any key", "any key", "challenge key" if is_challenge else "plain key")

    def field(self, part: str, label: str, *beside: str, markup: str, purpose: str = "") -> Part:
        text = self.text(label, *beside, most_filler=1 if part == "tick box" else 2)
        # An exercise tends to stand alone, and a challenge to follow the fields that it guards.
        fields = self._rng.choice([0, 0, 0, 0, 1] if purpose == "pastime" else [0, 1, 2, 2])
        state = {"part": part, "name": label, "text": text, "markup": markup}
        return state | {"context": self.context(purpose), "fields": fields}

    def buttons(self, yes: bool, controls: int) -> str:
        if not controls or self._rng.random() < 0.2:
            return ""
        # Among several buttons, the words may be those of the things to choose from.
        steps = (0.93 if controls < 3 else 0.8) if yes else 0.25
        return self.any("step") if self._rng.random() < steps else self.any("errand", "errand", "web")

    def setting(self, part: str) -> Part:
        """A site's owner sets up a challenge, in the challenge's own words."""
        key = self.key(self._rng.random() < 0.4)
        purpose = self._rng.choice(["setting", "setting", ""])
        return self.field(part, self.any("setting"), self.maybe(0.4, "setting"), markup=key, purpose=purpose)

    def tick_box(self, yes: bool) -> Part:
        luck = self._rng.random()
        if not yes and luck < 0.25:
            return self.setting("tick box")
        if not yes and luck > 0.97:
            # A filter or a flag may bear a challenge's very words.
            return self.field("tick box", self.any("tick"), markup=self.key(yes), purpose="setting")
        label, beside = self.any("tick"), self.maybe(0.25, "check", "check", "tick", "guard")
        if yes and luck < 0.12:
            label, beside = self.any("assent"), self.any("tick")
        elif not yes:
            label = self.any(*["plain tick"] * 6, "web", "about", "assent")
            beside = self.maybe(0.25, "plain tick", "plain field", "prose", "check")
        return self.field("tick box", label, beside, self.maybe(0.15, "badge"), markup=self.key(yes))

    def text_field(self, yes: bool) -> Part:
        picture, purpose, luck = "", "", self._rng.random()
        prompt = self.any("plain field", "plain field", "plain field", "sent", "web")
        beside = self.maybe(0.35, "plain field", "errand", "prose", "check")
        if yes and luck < 0.5:
            words = self.any("challenge picture", "any picture", "any picture")
            picture = f"img {self.size((70, 300), (22, 90))} {words}"
            prompt = self.any(*["copy"] * 6, "code", "code", "tick", "check", "sum", "guard")
            # Where the picture says what it is, the site's own label may say anything.
            if words in self._lists["challenge picture"] and luck < 0.15:
                prompt = self.any("filler", "web")
            beside = self.maybe(0.35, "tick", "check", "copy", "copy", "wall")
        elif yes:
            kind = self._rng.choice([*["sum", "riddle", "guard"] * 3, "copy", "copy", "plain field"])
            chance = {"riddle": 0.8, "plain field": 1}.get(kind, 0.35)
            prompt, beside = self.any(kind), self.maybe(chance, "tick", "guard", "guard")
            beside += f"\n{self.maybe(0.15, 'check')}"
        elif luck < 0.3:
            words = self.any("plain picture", "plain picture", "any picture")
            heights = self._rng.choice([(22, 90), (22, 300)])
            picture = f"img {self.size((30, self._rng.choice([300, 500])), heights)} {words}"
            purpose = self._rng.choice(["", "", "sent", "errand"])
        elif luck < 0.42:
            prompt, beside = self.any("code"), f"{self.maybe(0.7, 'sent')}\n{self.maybe(0.3, 'check')}"
        elif luck < 0.56:
            return self.setting("text field")
        elif luck < 0.66:
            prompt, purpose = self.any("sum", "sum", "riddle", "copy"), "pastime"
            beside = self.maybe(0.5, "pastime")
        beside = f"{beside}\n{self.maybe(0.06, 'badge')}"
        part = self.field("text field", prompt, beside, markup=f"{self.key(yes)} {picture}", purpose=purpose)
        if self._rng.random() < 0.3:
            return part | {"name": self._rng.choice(["Answer", "Code", "Result", ""])}
        return part

    def slider(self, yes: bool) -> Part:
        if not yes and self._rng.random() < 0.1:
            return self.setting("slider")
        prompt = (
            self.any("act", "act", "act", "tick")
            if yes
            else self.any("plain act", "plain act", "plain field")
        )
        beside = self.maybe(0.35, *(("check", "check", "tick") if yes else ("errand", "plain act")))
        part = self.field("slider", prompt, beside, markup=self.key(yes))
        return part | {"name": self._rng.choice([prompt, prompt, ""])}

    def choice(self, yes: bool) -> Part:
        luck = self._rng.random()
        if not yes and luck < 0.25:
            return self.setting("choice")
        if not yes and luck < 0.35:
            return self.field("choice", self.any("sum", "riddle"), markup=self.key(yes), purpose="pastime")
        plain = ("plain field", "plain field", "plain act", "plain tick", "about")
        prompt = self.any(*(("sum", "riddle", "guard", "guard", "tick", "act") if yes else plain))
        beside = self.maybe(0.4, "check", "guard") if yes else self.maybe(0.03, "check")
        return self.field("choice", prompt, beside, markup=self.key(yes))

    def passage(self, yes: bool) -> Part:
        luck, purpose = self._rng.random(), ""
        controls = self._rng.choice([0, 1, 1, 1, 2, 3, 4, 10] if yes else [0, 1, 1, 1, 1, 2, 2, 3, 4, 10])
        if yes:
            prompt = self.any("act", "act", "act", "act", "tick", "tick", "wall", "guard")
            beside = self.maybe(0.55, "tick", "wall", "check", "check", "act")
            if luck < 0.08:
                prompt, beside = self.any("guard", "tick"), self.any("riddle", "plain act")
        elif luck < 0.08:
            prompt, beside, purpose = self.any("act", "sum", "riddle"), self.any("pastime"), "pastime"
        elif luck < 0.18:
            # An article quotes a challenge.
            prompt, beside, purpose, controls = self.any("tick", "wall", "act"), self.any("about"), "about", 1
        else:
            kind = self._rng.choice(
                [*["plain act"] * 5, *["about"] * 4, "badge", "setting", "reason", *PLAIN]
            )
            prompt, beside = self.any(kind), self.maybe(0.5, kind, kind, "prose", "check")
            purpose = kind if kind in ("about", "setting") and luck < 0.6 else ""
        buttons = self.buttons(yes, controls)
        part = {"part": "passage", "name": prompt, "text": self.text(prompt, beside, buttons)}
        return part | {"context": self.context(purpose), "controls": controls, "buttons": buttons}

    def frame(self, yes: bool) -> Part:
        luck = self._rng.random()
        small = self.size((160, 420), (60, 150))
        size = small if self._rng.random() < 0.5 else self.size((250, 1200), (44, 700))
        if yes and luck < 0.5:
            size = small if luck < 0.4 else self.size((250, 520), (150, 620))
            text, code = self.maybe(0.5, "tick", "act"), self.any("challenge frame")
        elif yes:
            text, code = self.any("tick", "tick", "act", "act", "copy"), self.any("plain frame", "check")
        elif luck < 0.25:
            size = self.size((70, 270), (50, 66))
            text, code = self.any("badge") if luck < 0.12 else "", self.any("badge frame")
            code = self.any("challenge frame") if text and luck < 0.08 else code
        else:
            text, code = self.maybe(0.6, "plain act", "about", "pastime", *PLAIN), self.any("plain frame")
        return {
            "part": "frame",
            "text": text and self.text(text),
            "markup": f"{size} {code}",
            "controls": self._rng.randint(0, 12) if text else 0,
        }

    def page(self, yes: bool) -> Part:
        plain = [("plain page", "reason"), ("reason",), ("reason", "sent"), ("about",), ("about", "errand")]
        plain += [("setting",), ("pastime",), (*PLAIN, "errand")]
        names = ("wall", "wall", "wall", "tick") if yes else self._rng.choice(plain)
        lines = [self.any(*names) for _ in range(self._rng.randint(1, 3))]
        is_refusal = yes or "reason" in names
        if names[0] == "about" and self._rng.random() < 0.25:
            lines += [self.any("about"), self.any("tick", "wall")]
        heading = self.maybe(0.4 if yes else 0.12, "check")
        controls = self._rng.choice([0, 0, 1, 2, 3, 4, 6] if is_refusal else [0, 1, 2, 3, 4, 6, 8, 12])
        return {
            "part": "page",
            "title": self._rng.choice([heading or lines[0], self.any("filler"), self.any("plain page"), ""]),
            "text": self.text(*lines, heading, self.maybe(0.25, "plain page", "reason"), most_filler=4),
            "status": self._rng.choice([200, 200, 403, 429, 503]) if is_refusal else 200,
            "controls": controls,
            "buttons": self.buttons(yes, controls)
            if self._rng.random() < (0.5 if is_refusal else 0.9)
            else "",
        }
