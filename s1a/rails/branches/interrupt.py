"""The `interrupt` policy: what a message typed in the middle of a run asks for."""

import re
from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question
from s1a.decisions.text import words
from s1a.rails.texts import ends

POLICY = "interrupt"
STEER, ABORT, CONTINUE = "steer", "abort", "continue"

_CUE = re.compile(
    r"(?P<negated>\b(?:don'?t|didn'?t|not|never|no (?:need|reason|point))\b(?: \w+){0,3}? )??\b(?:"
    r"(?P<stop>stop|halt|cancel|abort|quit|kill|terminate|end|exit|cease|drop|scrap|ditch|abandon|forget"
    r"|never ?mind|give up|shut|call it off)"
    r"|continue|proceed|finish|(?:go|carry|press) (?:on|ahead)|keep (?:\w+ing|at it|it up))\b"
)
_FILLERS = frozenset(
    words(
        "a about actually after all and any anymore can could do doing down everything for here i is "
        "it job just let's more much no now of off oh ok okay on please right run session so sorry "
        "task thank thanks that the there thing this to up we what whole with work working would you "
        "you're"
    )
)
_MOST_CHARACTERS, _MANY_WORDS = 2000, 4


def interrupt_state(task: str, message: str) -> dict[str, Any]:
    """The encoder hardly sees a negation, or whether "stop" has an object, so `wording` spells those out."""
    message = ends(message, _MOST_CHARACTERS)
    text = message.casefold().replace("’", "'")
    wording: dict[str, Any] = {"is_question": "?" in text}
    cues = list(_CUE.finditer(text))
    if cues:
        last = cues[-1]
        wording["last_says"] = "stop" if bool(last["stop"]) != bool(last["negated"]) else "go on"
        wording["words_after_it"] = min(_MANY_WORDS, len(_telling(text[last.end() :])))
    wording["other_words"] = min(_MANY_WORDS, len(_telling(_CUE.sub(" ", text))))
    return {"task": ends(task, _MOST_CHARACTERS), "message": message, "wording": wording}


@register_rule(POLICY)
def always_steer(state: Any, question: Question) -> str:
    """openJiuwen hands the agent whatever is put on its steering queue."""
    return STEER


def _telling(text: str) -> list[str]:
    return [word for word in words(text) if word not in _FILLERS]
