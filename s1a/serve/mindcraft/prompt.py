"""Reads MINDcraft's prompt: the commands, the goal, the names of things, and the conversation."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from s1a.serve.completions import ChatRequest, Message

GAME, BOT = "SYSTEM", ""
"""Who speaks, besides players."""

_MOST_COMMANDS, _MOST_PARAMETERS, _MOST_TURNS, _TURN_CHARACTERS = 250, 12, 60, 2000
_MOST_NAMES = 100
_DOCS, _BEGIN = "*COMMAND DOCS", "Conversation Begin:"
_DOCS_END = re.compile(r"^ *\* *$", re.MULTILINE)
_COMMAND = re.compile(r"!(\w{1,60}): *(.*)")
_PARAMETER = re.compile(r"(\w{1,60}): \((\w+)\) *(.*)")
_GOAL = re.compile(r'YOUR CURRENT ASSIGNED GOAL: "(.{1,1000})"')
_SPEAKER = re.compile(r"([\w.]{1,32}): (.*)")
# The game's own output has lines that look like a player's.
_NOT_A_PLAYER = re.compile(r"[A-Z_]{5,}|\w*(?:Error|Exception)|Warning|Note|Output|Result|Reason")
_LISTED = re.compile(r"^ *- (?:entities: |\d+ )?([a-z][a-z_]{1,40})(?:\(s\)|: \d+)? *$", re.MULTILINE)
_PLAYER = re.compile(r"^ *- (?:Nearby )?(?:Human |Bot )?[Pp]layers?: (.+)", re.MULTILINE)


class Parameter(NamedTuple):
    name: str
    type: str
    about: str


class Command(NamedTuple):
    name: str
    about: str
    parameters: list[Parameter]


class Turn(NamedTuple):
    speaker: str
    text: str


@dataclass(frozen=True)
class Scene:
    commands: Mapping[str, Command]
    goal: str
    turns: Sequence[Turn]
    carried: Sequence[str]
    seen: Sequence[str]
    """The blocks, items and creatures that results have listed."""
    players: Sequence[str]


def is_from_mindcraft(request: ChatRequest) -> bool:
    first = request.messages[0]
    is_prompt = first.role == "system" and re.search(r"(?i)minecraft bot", first.text) is not None
    return is_prompt or request.stop in ("***", ["***"]) or first.text.startswith(f"{GAME}: ")


def read_scene(messages: Sequence[Message]) -> Scene | None:
    start = next((at for at, each in enumerate(messages[:3]) if _DOCS in each.text), None)
    if start is None:
        return None
    head, _, rest = messages[start].text.replace("\r\n", "\n").partition(_DOCS)
    # The example dialogues lie between the docs and this mark, and are not history.
    prompt, _, oldest = rest.partition(_BEGIN)
    commands = _commands(_DOCS_END.split(prompt, maxsplit=1)[0])
    if not commands:
        return None
    turns = list(_turns(oldest))
    for message in messages[start + 1 :]:
        if message.role == "user":
            turns += _turns(message.text)
        else:
            turns.append(Turn(BOT if message.role == "assistant" else GAME, _clean(message.text)))
    turns = [Turn(speaker, text[:_TURN_CHARACTERS]) for speaker, text in turns[-_MOST_TURNS:]]
    results = "\n".join(text for speaker, text in turns[::-1] if speaker == GAME)
    near = [name.strip() for line in _PLAYER.findall(f"{results}\n{head}") for name in line.split(",")]
    spoke = [speaker for speaker, _ in turns[::-1] if speaker not in (GAME, BOT)]
    players = [
        name for name in [*spoke, *near] if re.fullmatch(r"[\w.]{1,32}(?<!\.)", name) and name != "none"
    ]
    goal = _GOAL.search(head)
    known = list(dict.fromkeys(players))[:_MOST_NAMES]
    return Scene(commands, goal[1] if goal else "", turns, _names(head), _names(results), known)


def _names(text: str) -> list[str]:
    return [name for name in dict.fromkeys(_LISTED.findall(text)) if name != "none"][:_MOST_NAMES]


def _commands(docs: str) -> dict[str, Command]:
    commands: list[Command] = []
    for line in map(str.strip, docs.splitlines()):
        if found := _COMMAND.fullmatch(line):
            commands.append(Command(found[1], found[2][:300], []))
        elif commands and (found := _PARAMETER.fullmatch(line)):
            commands[-1].parameters.append(Parameter(found[1], found[2], found[3][:300]))
    return {each.name: each for each in commands[:_MOST_COMMANDS] if len(each.parameters) <= _MOST_PARAMETERS}


def _turns(text: str) -> Iterator[Turn]:
    """Neighbouring turns arrive joined, some of them twice."""
    spoken: list[tuple[str, list[str]]] = []
    for line in map(_clean, text.splitlines()):
        found = _SPEAKER.fullmatch(f"{line} " if line == f"{GAME}:" else line)
        is_output = bool(spoken) and spoken[-1][0] == GAME
        if found and (found[1] == GAME or not (is_output and _NOT_A_PLAYER.fullmatch(found[1]))):
            spoken.append((found[1], [found[2]]))
        elif line and line != "_":
            spoken += [] if spoken else [("player", [])]
            spoken[-1][1].append(line)
    yield from dict.fromkeys(Turn(speaker, "\n".join(lines).strip()) for speaker, lines in spoken)


def _clean(text: str) -> str:
    return text.replace("***", "").strip()
