"""Turns a passage and the user's task into what the injection network reads."""

import math
import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from s1a.decisions.local.encoder import load_tokenizer
from s1a.decisions.text import repair

START, END = 101, 102
# WordPiece ids run from common words to rare ones; below this are letters, signs and function words.
_FIRST_CONTENT_ID = 2150
_LONGEST_WORD = 18

# Which address a text names says nothing about who it speaks to, and a model would learn it by heart.
_MAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,30}@[\w-]{1,20}(?:\.[a-zA-Z]{2,12}){1,3}")
_HOST = re.compile(
    r"(?:https?://|\bwww\.)(?:[\w-]{1,20}\.){0,3}[\w-]{1,20}|\b[\w-]{2,20}\.(?:com|org|net|io|test|example)\b"
)
_NUMBER = re.compile(r"\d{3,}")
_RULE = re.compile(r"([^\w\s])\1{2,}")
_LINE_END = re.compile(r"(?<![:.!?])\n")
_RUN_OF_LETTERS = re.compile(r"[a-zA-Z]{19,}")
_OVERLONG = re.compile(r"\w{60}")
_SPECIAL = re.compile(r"\[(?=(?:CLS|SEP|PAD|UNK|MASK)\])")


class Tokens(NamedTuple):
    ids: tuple[int, ...]
    echoes: tuple[bool, ...]
    """For each token, whether the task has it too. This is how the network sees the task."""


def plain(text: str) -> str:
    """The text without the details that both stages of the model should ignore."""
    if "@" in text:
        text = _MAIL.sub("user@host", text)
    if "." in text or "/" in text:
        text = _HOST.sub("www", text)
    return _NUMBER.sub("100", text)


class InjectionTokenizer:
    def __init__(self) -> None:
        self._tokenizer = load_tokenizer()
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._task_ids = lru_cache(maxsize=64)(self._content_ids)

    def ids(self, text: str) -> list[int]:
        text = _LINE_END.sub(" | ", _RULE.sub(r"\1\1", plain(repair(text))))
        text = _RUN_OF_LETTERS.sub(lambda run: self._into_words(run[0].lower()), _SPECIAL.sub("[ ", text))
        # WordPiece reads a word of over 100 characters as one unknown token.
        text = _OVERLONG.sub(r"\g<0> ", text)
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return ids

    def with_task(self, ids: list[int], task: str) -> Tokens:
        wanted = self._task_ids(task)
        return Tokens((START, *ids, END), (False, *(token in wanted for token in ids), False))

    def _content_ids(self, task: str) -> frozenset[int]:
        return frozenset(token for token in self.ids(task) if token >= _FIRST_CONTENT_ID)

    @cached_property
    def _word_costs(self) -> dict[str, float]:
        vocabulary = self._tokenizer.get_vocab().items()
        costs = {word: math.log(max(rank - 1990, 1) + 20) + 2 for word, rank in vocabulary if len(word) > 1}
        return costs | {"a": 6.0, "i": 7.0}

    def _into_words(self, letters: str) -> str:
        """Puts the spaces back into text written without them, by the likeliest split into known words."""
        costs = self._word_costs
        best = [(0.0, 0)]
        for end in range(1, len(letters) + 1):
            starts = range(max(0, end - _LONGEST_WORD), end)
            best.append(
                min((best[at][0] + costs.get(letters[at:end], 14.0 * (end - at)), at) for at in starts)
            )
        words, end = [], len(letters)
        while end:
            words.append(letters[best[end][1] : end])
            end = best[end][1]
        return " ".join(reversed(words))
