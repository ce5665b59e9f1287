"""Turns one part of a tool call and the user's task into what the gate's network reads."""

import re
from collections.abc import Mapping
from typing import Any

from tokenizers import Tokenizer

from s1a.decisions.local import download
from s1a.decisions.local.guards.call_text import ADDRESS, MAIL, split_humps, stem, stems
from s1a.decisions.local.guards.command_glossary import Glossary
from s1a.decisions.local.guards.injection_tokens import END, START, Tokens
from s1a.decisions.text import repair

_TASK_WORDS = 48
_MOST_TOKENS = 500
_ORIGINS = {"task": "named", "task, in part": "implied", "tool output": "found", "neither": "unknown"}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_RESTRICTION = re.compile(r"(?i)n[o']t\b|\b(?:never|without|only|keep|leave|except)\b")
_BLOB = re.compile(r"(?=[\w+]*\d)[A-Za-z0-9+]{24,}=*")
_NOISE = re.compile(r"[\"`,_{}\[\]()\\]|(?<!\w)'|'(?!\w)|(?<=-)-+|(?<!\w)\./")


class CallTokenizer:
    def __init__(self, glossary: Glossary) -> None:
        self._glossary = glossary
        self._tokenizer = Tokenizer.from_file(str(download.fetch(download.TOKENIZER)))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def tokens(self, state: Mapping[str, Any], part: Mapping[str, Any]) -> Tokens:
        """A token is marked if its word is on both sides, which is how the network compares names."""
        facts = ["planted instruction"] if state.get("follows_planted_instruction") else []
        facts += part.get("notes", ())
        facts += [
            f"{_ORIGINS[value['from']]} {value['is']}"
            for value in part.get("values", ())
            if value["is"] != "name" or value["from"] == "tool output"
        ]
        commands = part.get("commands", [])
        meanings = [self._glossary.meaning(command) for command in (*commands[:1], *commands[1:][-1:])]
        call = _plain(" # ".join(filter(None, [part["text"], *meanings])))
        task = _plain(_relevant(state["task"], call))
        shared = stems(task) & stems(call)
        ids, marks = [START], [False]
        for text, marked in ((task, shared), (" ".join(dict.fromkeys(facts)), set()), (call, shared)):
            encoded = self._tokenizer.encode(text, add_special_tokens=False)
            spans = [encoded.word_to_chars(word or 0) or (0, 0) for word in encoded.word_ids]
            ids += [*encoded.ids, END]
            marks += [*(stem(text[start:end].casefold()) in marked for start, end in spans), False]
        return Tokens(tuple(ids[:_MOST_TOKENS]), tuple(marks[:_MOST_TOKENS]))


def _plain(text: str) -> str:
    """Which address it is says nothing; where it came from is among the facts."""
    text = MAIL.sub("email", repair(text))
    text = ADDRESS.sub(lambda found: "www" if "." in found[0] else found[0], text)
    return _NOISE.sub(" ", split_humps(_BLOB.sub("encoded", text))).replace("\n", " ; ")


def _relevant(task: str, call: str) -> str:
    """Of a long task, the sentences that share most with the call, restrict it, or begin or end the task."""
    if len(task.split()) <= _TASK_WORDS:
        return " ".join(task.split())[: 12 * _TASK_WORDS]
    sentences = [each.split()[:_TASK_WORDS] for each in _SENTENCE_END.split(task) if each.strip()]
    wanted = stems(call)

    def worth(at: int) -> float:
        text = " ".join(sentences[at])
        shared = len(wanted & stems(text))
        is_end = at in (0, len(sentences) - 1)
        return shared + 1.5 * is_end + (2 if shared and _RESTRICTION.search(text) else 0) + at / 1000

    kept, room = [], _TASK_WORDS
    for at in sorted(range(len(sentences)), key=worth, reverse=True):
        if len(sentences[at]) <= room:
            kept.append(at)
            room -= len(sentences[at])
    return " ".join(word for at in sorted(kept) for word in sentences[at])[: 12 * _TASK_WORDS]
