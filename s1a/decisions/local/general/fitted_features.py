"""What a fitted head sees of a state and its options. Names and words are hashed, so weights hold no text."""

import math
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.encoder import WIDTH, Encoder, Vectors
from s1a.decisions.local.general.fitted_state import Leaves

Keys: TypeAlias = NDArray[np.uint32]

# A unit vector's entries are small beside a standardised number, and would be regularised away.
MEANING_SCALE = 3.0
_PRODUCT_SCALE = 20.0
_TOKEN = re.compile(r"[^\W\d_]+|\d+|[^\w\s]")
_CHARACTERS_READ, _WORDS_SPELLED, _WORDS_EMBEDDED = 3000, 60, 90
_SMALL_INTEGER = 32
_MOST_ALIKE, _MOST_MENTIONS = 6, 2
_STATE_CUES, _OPTION_CUES = 24, 8


@dataclass(frozen=True)
class Plan:
    """Which of a state's texts are read closely. The recipe draws it up from the training cases."""

    read: Sequence[str]
    """These get words of their own and are compared; the rest share one bag of words."""
    embedded: Sequence[str]
    is_pair: bool
    """Whether the first two embedded texts are so alike in kind that their difference says something."""
    fields: Sequence[str]
    """The top-level ones that training saw. A state's others are ignored."""
    required: Sequence[str]
    whole: str
    """The field that a state given as plain text stands for."""
    outcomes: Sequence[str] | None
    """None for a head that ranks whatever options it is offered."""
    searched: Sequence[str] = ()
    """The fields in which each option's attributes are looked for, word for word."""


@dataclass(frozen=True)
class Features:
    meaning: Vectors
    numbers: dict[int, float]
    flags: list[int]
    terms: list[Keys]
    """Bags of hashed n-grams, each of which is scaled to one length."""


def state_features(state: Leaves, plan: Plan, encoder: Encoder) -> Features:
    vectors = _vectors(state, plan, encoder)
    numbers = dict(state.numbers)
    texts = {path: state.texts[path] for path in plan.read if path in state.texts}
    numbers |= {f"{path} length": math.log(len(text)) for path, text in texts.items()}
    for first, second in combinations(texts, 2):
        numbers |= _overlaps(f"{first}~{second}", texts[first], texts[second])
    for (first, one), (second, other) in combinations(zip(plan.embedded, vectors, strict=True), 2):
        if first in texts and second in texts:
            numbers[f"{first}~{second} cosine"] = float(one @ other)
    meaning = [MEANING_SCALE * vectors.ravel()]
    terms = [bag for path, text in texts.items() for bag in _ngrams(path, text)]
    rest = [text for path, text in state.texts.items() if path not in texts and "[" not in path]
    terms += _ngrams("rest", " ".join(rest))[:1] if rest else []
    if plan.is_pair:
        meaning += [MEANING_SCALE * np.abs(vectors[0] - vectors[1]), _PRODUCT_SCALE * vectors[0] * vectors[1]]
        left, right = (set(_tokens(texts.get(path, ""))) for path in plan.embedded[:2])
        terms += [_keys(f"differ {word}" for word in left ^ right)]
    equal = [
        f"{first}=={second}"
        for paths in _paths_by_value(state).values()
        for first, second in combinations(paths[:_MOST_ALIKE], 2)
    ]
    flags = [*_flags(state), *equal, *(f"has {name}" for name in state.names)]
    return Features(np.concatenate(meaning), _keyed(numbers), list(map(_key, flags)), terms)


def option_features(state: Leaves, options: Sequence[Leaves], plan: Plan, encoder: Encoder) -> list[Features]:
    """Each option by itself, against the state, and against the other options."""
    fields = _vectors(state, plan, encoder)
    vectors = encoder.embed([excerpt(option.texts["option"]) for option in options])
    texts = {path: state.texts[path] for path in plan.read if path in state.texts}
    numbers = []
    for at, (option, vector) in enumerate(zip(options, vectors, strict=True)):
        own = option.numbers | {"place": at, "length": math.log(len(option.texts["option"]))}
        for path, field in zip(plan.embedded, fields, strict=True):
            own[f"{path} cosine"] = float(field @ vector)
        for path, text in texts.items():
            for part in ("name", "option"):
                own |= _overlaps(f"{path}~{part}", text, option.texts.get(part, ""))
        numbers.append(own)
    values: dict[str, list[float]] = defaultdict(list)
    for own in numbers:
        for name, number in own.items():
            values[name].append(number)
    extremes = {name: (min(each), max(each)) for name, each in values.items()}
    state_paths = _paths_by_value(state)
    main_words = _tokens(next(iter(texts.values()), ""))
    state_cues = [_keys(_flags(state)[:_STATE_CUES]), _keys(main_words[:_STATE_CUES])]
    main = fields[0] if len(fields) else np.zeros(WIDTH, dtype=np.float32)
    features = []
    for option, vector, own in zip(options, vectors, numbers, strict=True):
        tokens = _tokens(option.texts["option"])
        cues = [*_flags(option)[:_OPTION_CUES], *tokens[:_OPTION_CUES]]
        flags = [*_flags(option), *(f"word {token}" for token in tokens[:_OPTION_CUES])]
        for value, paths in _paths_by_value(option).items():
            flags += [f"{path}=={other}" for path in paths for other in state_paths[value][:_MOST_ALIKE]]
        for path in plan.searched:
            flags += _mentions(option, path, state.texts.get(path, ""))
        for name, number in list(own.items()):
            least, most = extremes[name]
            own[f"{name} short of most"] = most - number
            flags += [f"{name} least"] * (number == least < most) + [f"{name} most"] * (
                least < number == most
            )
        crosses = [np.unique(np.add.outer(each * np.uint32(1_000_003), _keys(cues))) for each in state_cues]
        meaning = np.concatenate([vector, _PRODUCT_SCALE * vector * main])
        terms = [_ngrams("option", option.texts["option"])[0], *crosses]
        features.append(Features(meaning, _keyed(own), list(map(_key, flags)), terms))
    return features


def excerpt(text: str) -> str:
    """What the encoder has room for: the start, and the end, where a log or a history has its news."""
    parts = _clipped(text).split()
    third = _WORDS_EMBEDDED // 3
    return " ".join(parts if len(parts) <= _WORDS_EMBEDDED else parts[: 2 * third] + parts[-third:])


def _vectors(state: Leaves, plan: Plan, encoder: Encoder) -> Vectors:
    vectors = np.zeros((len(plan.embedded), WIDTH), dtype=np.float32)
    present = [at for at, path in enumerate(plan.embedded) if path in state.texts]
    vectors[present] = encoder.embed([excerpt(state.texts[plan.embedded[at]]) for at in present])
    return vectors


def _flags(leaves: Leaves) -> list[str]:
    """Categories, and numbers by size, so that a linear head can bend."""
    sizes = []
    for path, number in leaves.numbers.items():
        is_small = abs(number) <= _SMALL_INTEGER and number == int(number)
        size = int(number) if is_small else f"{'-' * (number < 0)}2^{round(2 * math.log2(abs(number))) / 2}"
        sizes.append((path, str(size)))
    return [f"{path}={value}" for path, value in (*leaves.categories, *sizes)]


def _mentions(option: Leaves, field: str, text: str) -> list[str]:
    """Which attributes the text names, and between which words. That tells "A onto B" from "B onto A"."""
    return [
        f"{path} in {field}{context}"
        for path, value in option.categories
        if path.startswith("about.") and "[-" not in path
        for context in _contexts(value, text)
    ]


@lru_cache(maxsize=4096)
def _contexts(phrase: str, text: str) -> tuple[str, ...]:
    wanted, tokens = _tokens(phrase), ["^", *_tokens(text), "$"]
    size = len(wanted)
    starts = [at for at in range(1, len(tokens) - size) if tokens[at : at + size] == wanted][:_MOST_MENTIONS]
    return tuple(
        each for at in starts for each in ("", f" after {tokens[at - 1]}", f" before {tokens[at + size]}")
    )


def _paths_by_value(leaves: Leaves) -> dict[object, list[str]]:
    paths: dict[object, list[str]] = defaultdict(list)
    for path, value in leaves.categories:
        if value not in ("True", "False"):
            paths[value].append(path)
    for path, number in leaves.numbers.items():
        if " " not in path and "#" not in path:
            paths[number].append(path)
    return paths


def _overlaps(name: str, first: str, second: str) -> dict[str, float]:
    (one, one_spelled), (other, other_spelled) = _vocabulary(first), _vocabulary(second)
    shared = len(one & other)
    return {
        f"{name} of first": shared / (len(one) or 1),
        f"{name} of second": shared / (len(other) or 1),
        f"{name} letters": len(one_spelled & other_spelled)
        / (min(len(one_spelled), len(other_spelled)) or 1),
        f"{name} within": float(bool(one and other) and (one <= other or other <= one)),
    }


@lru_cache(maxsize=4096)
def _vocabulary(text: str) -> tuple[frozenset[str], frozenset[int]]:
    own = frozenset(token for token in _TOKEN.findall(_clipped(text).casefold()) if token.isalnum())
    return own, frozenset(key for word in own for key in _spelling(word))


def _ngrams(path: str, text: str) -> list[Keys]:
    """Words with pairs of words, and pieces of words."""
    tokens, salt = _tokens(text), np.uint32(_key(path))
    phrases = _keys([*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))])
    pieces = {key for token in tokens[:_WORDS_SPELLED] for key in _spelling(token)}
    return [phrases ^ salt, np.array(sorted(pieces), dtype=np.uint32) ^ salt]


def _tokens(text: str) -> list[str]:
    """Short numbers are often codes; longer ones are told apart only by their length."""
    tokens = _TOKEN.findall(_clipped(text).casefold())
    return ["0" * min(len(token), 8) if token.isdigit() and len(token) > 3 else token for token in tokens]


def _clipped(text: str) -> str:
    half = _CHARACTERS_READ // 2
    return text if len(text) <= _CHARACTERS_READ else f"{text[:half]} {text[-half:]}"


@lru_cache(maxsize=20_000)
def _spelling(word: str) -> tuple[int, ...]:
    marked = f"<{word[:24]}>"
    return tuple(_key(f"#{marked[at : at + n]}") for n in (3, 4) for at in range(len(marked) - n + 1))


def _keyed(numbers: dict[str, float]) -> dict[int, float]:
    """Numbers that may be large also go by their logarithm."""
    logarithms = {
        f"{name} log": math.copysign(math.log1p(abs(n)), n) for name, n in numbers.items() if "~" not in name
    }
    return {_key(name): number for name, number in (numbers | logarithms).items()}


def _keys(names: Iterable[str]) -> Keys:
    return np.array(sorted(set(map(_key, names))), dtype=np.uint32)


def _key(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))
