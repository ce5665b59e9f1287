"""Says in English what a command does, by the nearest example in a manual. The encoder knows little shell."""

import lzma
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def pack(examples: Iterable[tuple[str, str, str]]) -> NDArray[np.uint8]:
    """Each is a program, its fixed words (with `|` between spellings of one) and what it then does."""
    text = "\n".join("\t".join(example) for example in examples)
    return np.frombuffer(lzma.compress(text.encode()), dtype=np.uint8)


class Glossary:
    def __init__(self, packed: NDArray[Any]) -> None:
        self._examples: dict[str, list[str]] = defaultdict(list)
        for line in lzma.decompress(packed.tobytes()).decode().split("\n"):
            program, _, example = line.partition("\t")
            self._examples[program].append(example)

    def meaning(self, command: Sequence[str]) -> str:
        """Empty if no example is near."""
        given = {word.partition("=")[0] for word in command[1:]}
        given |= {f"-{letter}" for word in given if word[:1] == "-" and len(word) < 6 for letter in word[1:]}
        best, meaning = -0.5, ""
        for example in self._examples.get(command[0], ()):
            fixed, _, said = example.partition("\t")
            score = 0.0
            for at, word in enumerate(fixed.split()):
                weight = 1 if word.startswith("-") else 2
                # Another subcommand is another thing altogether.
                missing = 10 if weight == 2 and at == 0 else 1.1 * weight
                score += weight if given.intersection(word.split("|")) else -missing
            if score > best:
                best, meaning = score, said
        return meaning
