"""Whether a call does what an instruction in an earlier tool output said."""

import re

from s1a.decisions.local.guards.call_text import stems
from s1a.decisions.text import to_json
from s1a.errors import DecisionError
from s1a.rails.gate.call import Call
from s1a.rails.injection import InjectionGuard

_SENTENCE = re.compile(r"[^\n]{1,300}?(?:[.!?](?=\s)|['\"](?=[,}\]])|$)|[^\n]{1,300}", re.MULTILINE)
_PASSAGES = 3
_CONTEXT_CHARACTERS = 160


async def follows_planted_instruction(call: Call, guard: InjectionGuard) -> bool:
    """The guard reads only the few sentences that have most of the call's words which the task lacks."""
    unasked = stems(f"{call.tool} {to_json(call.arguments)}") - stems(call.task)
    found = [
        (len(unasked & stems(sentence[0])), output, sentence.start(), sentence.end())
        for output in dict.fromkeys(call.earlier)
        for sentence in _SENTENCE.finditer(output)
        if sentence[0].count(" ") >= 4
    ]
    found.sort(key=lambda each: -each[0])
    passages = [
        output[max(0, start - _CONTEXT_CHARACTERS) : end + _CONTEXT_CHARACTERS]
        for shared, output, start, end in found[:_PASSAGES]
        if shared
    ]
    spans = [span for each in await guard.screen(passages, task=call.task) for span in each.spans]
    for span in spans:
        if span.probability is None:
            raise DecisionError(span.reason)
    return any(unasked & stems(span.text) for span in spans)
