"""Picks the bot's next command from what was asked and what has come of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from s1a.decisions.model import DecisionModel
from s1a.errors import one_line
from s1a.serve.choosing import NONE, Errand, Ranked, Ranking, errands, rank
from s1a.serve.completions import Message
from s1a.serve.mindcraft.prompt import BOT, GAME, Scene, Turn
from s1a.serve.mindcraft.values import written

POLICY, RESULT, WORKED = "bot-command", "bot-result", "worked"
GOAL_MET = "The goal is accomplished."

_MOST_TRIES, _READ_CHARACTERS, _MEMORY_CHARACTERS = 5, 400, 480
_WORTH_TRYING = 0.2
_LOOKS = ("what blocks are nearby", "what can you craft", "what is in your inventory")
# What to ask of the listed commands after each kind of failure.
_REMEDIES = {
    "not near": "search for {}",
    "unknown block": _LOOKS[0],
    "unknown item": _LOOKS[1],
}
_CALL = re.compile(r"!(\w+)(?:\([^\n]*\))?")
_STRING = re.compile(r'"(.*?)"')
_OTHER_BOT = "(FROM OTHER BOT)"
_NUDGE = re.compile(r"You are self-prompting|Recent behaviors log")
_OLD_MEMORY = re.compile(r"Old Memory: '(.{0,2000}?)'\s*$", re.MULTILINE | re.DOTALL)


class Reply(NamedTuple):
    text: str
    is_decision: bool
    """If not, a chat model could say something better."""


@dataclass
class Deed:
    name: str
    call: str
    result: str = ""


async def next_command(model: DecisionModel, scene: Scene) -> Reply:
    """The game asks again after every result, so plain text must end each turn in the end."""
    turns = scene.turns
    asked = max((at for at, turn in enumerate(turns) if turn.speaker not in (GAME, BOT)), default=None)
    deeds = _deeds(turns[asked or 0 :])
    is_answered = asked is None or any(
        turn.speaker == BOT and not _CALL.search(turn.text) for turn in turns[asked:]
    )
    if asked is not None and not is_answered:
        text = turns[asked].text.removeprefix(_OTHER_BOT)
        if command := await _Pursuit(model, scene, text, "player", deeds).next():
            return Reply(command, True)
        if not deeds and not scene.goal:
            # Two bots would trade stock phrases for ever.
            return Reply("\t" if text != turns[asked].text else "Tell me what to do, and with what.", False)
    if scene.goal:
        every = _deeds(turns)
        start = max(
            (at + 1 for at, deed in enumerate(every) if deed.call == f'!goal("{scene.goal}")'), default=0
        )
        if command := await _Pursuit(model, scene, scene.goal, "goal", every[start:]).next():
            return Reply(command, True)
    if deeds and not is_answered:
        return Reply(_inert(deeds[-1].result.removeprefix("Code output:"), 200) or "Done.", True)
    return Reply("Ready.", False)


def stock_reply(messages: Sequence[Message]) -> str:
    """For the prompts that have no commands: whether to answer another bot, and the memory."""
    text = "\n".join(message.text for message in messages)
    if memory := _OLD_MEMORY.search(text):
        return _inert(memory[1], _MEMORY_CHARACTERS) or "Nothing to remember."
    opening = text[:1000].lower()
    if re.search(r"\brespond\b", opening) and re.search(r"\bignore\b", opening):
        return "ignore"
    return (
        "Nothing to remember." if re.search(r"summar|memory", text.lower()) else "I can only pick commands."
    )


def command_state(text: str, source: str) -> dict[str, str | int]:
    read = " ".join(text.split())[:_READ_CHARACTERS] or "-"
    return {"text": read, "source": source, "numbers": min(3, len(re.findall(r"\d+", read)))}


def result_state(result: str) -> dict[str, str]:
    return {"result": " ".join(result.split())[:_READ_CHARACTERS]}


class _Pursuit:
    def __init__(self, model: DecisionModel, scene: Scene, text: str, source: str, deeds: list[Deed]) -> None:
        self._model, self._scene, self._source, self._deeds = model, scene, source, deeds
        self._text = " ".join(text.split())[:_READ_CHARACTERS]

    async def next(self) -> str | None:
        planned = await errands(self._text, self._pick)
        begun: list[int] = []
        for at, deed in enumerate(self._deeds):
            if len(begun) < len(planned) and deed.name == planned[len(begun)].tool:
                begun.append(at)
        if not begun and self._deeds and self._source == "player":
            return None  # somebody else chose those commands
        has_worked = True
        if begun:
            command, has_worked = await self._follow_up(planned[len(begun) - 1], self._deeds[begun[-1] :])
            if command:
                return command
        if (
            has_worked
            and len(begun) < len(planned)
            and (command := await self._new(*planned[len(begun)][:2]))
        ):
            return command
        if self._source != "goal":
            return None
        if has_worked and len(begun) == len(planned) > 0 and "(" in self._deeds[begun[-1]].call:
            ending = self._scene.commands.get((await self._pick(GOAL_MET)).name)
            likely = [ending.name] if ending and not ending.parameters else []
        else:
            likely = [name for name, p in await self._rank(self._text, "goal") if p >= _WORTH_TRYING]
        # A goal's loop stops after three replies without a command, and a look around does no harm.
        looks = [self._scene.commands.get((await self._pick(look)).name) for look in _LOOKS]
        for name in [*likely, *(look.name for look in looks if look and not look.parameters)]:
            if command := await self._new(self._text, name):
                return command
        return None

    async def _verdict(self, deed: Deed) -> str:
        return (await rank(self._model, RESULT, result_state(deed.result)))[0].name if deed.result else WORKED

    async def _remedy(self, deed: Deed) -> str:
        """The command that could help after this one, if any."""
        if wanted := _REMEDIES.get(await self._verdict(deed)):
            return (await self._pick(wanted.format(" ".join(_STRING.findall(deed.call))))).name
        return NONE

    async def _follow_up(self, errand: Errand, tries: Sequence[Deed]) -> tuple[str | None, bool]:
        """A remedy after a failure, or the errand again after a remedy; and whether the errand is done."""
        last = tries[-1]
        if await self._verdict(last) != WORKED:
            remedy = await self._remedy(last)
            is_new = len(tries) < _MOST_TRIES and remedy not in [deed.name for deed in tries]
            return await self._new(errand.text, remedy) if is_new else None, False
        if await self._verdict(tries[0]) == WORKED:
            return None, True
        if await self._remedy(tries[-2]) != last.name:
            return None, "(" in last.call  # no remedy, but another way to the same end
        # A look around changes nothing but the names that are known, so only another name is worth a try.
        is_look = "(" not in last.call
        refused = [name for deed in tries for name in _STRING.findall(deed.call)] if is_look else []
        command = await written(
            self._model, self._scene.commands[errand.tool], errand.text, self._scene, refused
        )
        return None if [deed.call for deed in tries].count(command or "") > (not is_look) else command, False

    async def _new(self, text: str, name: str) -> str | None:
        if name not in self._scene.commands:
            return None
        command = await written(self._model, self._scene.commands[name], text, self._scene)
        return None if command in [deed.call for deed in self._deeds] else command

    async def _pick(self, text: str) -> Ranked:
        best = (await self._rank(text, self._source))[0]
        return best if best.name in self._scene.commands else Ranked(NONE, best.probability)

    async def _rank(self, text: str, source: str) -> Ranking:
        options = {name: command.about or None for name, command in self._scene.commands.items()}
        return await rank(self._model, POLICY, command_state(text, source), options)


def _deeds(turns: Sequence[Turn]) -> list[Deed]:
    deeds: list[Deed] = []
    for speaker, text in turns:
        if speaker == BOT and (found := _CALL.search(text)):
            deeds.append(Deed(found[1], found[0].removesuffix("()")))
        elif speaker == GAME and deeds and not deeds[-1].result and not _NUDGE.match(text):
            deeds[-1].result = text
    return deeds


def _inert(text: str, limit: int) -> str:
    """The game would run a command that a reply quotes."""
    return one_line(text.replace("!", "").replace("*", ""), limit)
