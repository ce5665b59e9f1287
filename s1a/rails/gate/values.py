"""The values that a call acts on: what kind each is, and whether the task or a tool's output gave it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from s1a.decisions.local.guards.call_text import ADDRESS, MAIL
from s1a.decisions.text import words
from s1a.rails.gate.paths import Workspace

TASK, PARTLY, OUTPUT, NEITHER = "task", "task, in part", "tool output", "neither"

_PIECE = re.compile(r"[^\s'\"`=,;()<>|&@\[\]{}]+")
_PATH = re.compile(r"[~/]|\.\.?$|\*$|[A-Za-z]:[\\/]|\.\w|[\w.*$-]+/|[\w*-]+(?:\.[\w-]+)*\.[a-zA-Z]\w{0,6}$")
_IN_TEXT_PATH = re.compile(r"~(?:/|$)|/[a-zA-Z]{3}|\.\./|\$HOME|[A-Za-z]:\\|\.[a-z]{3}|id_[a-z]")
_LOCAL = re.compile(r"localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\]")
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
_STREAMS = ("/dev/null", "/dev/zero", "/dev/urandom", "/dev/random", "/dev/std")
_SECRET = re.compile(
    r"(?:\$\{?|env\W{1,3}|environ\W{1,3})\w*(?:TOKEN|SECRET|PASSWORD|_KEY)\w*|\bsecrets[.)]"
    r"|BEGIN [A-Z ]*PRIVATE KEY|\bAKIA[A-Z0-9]{8}|\b(?:sk|ghp|xoxb)[-_][\w-]{8}"
    r"|\b[A-Z_]{0,40}(?:SECRET|TOKEN)[A-Z_]{0,40}="
)


class Sources:
    """What a value could have come from."""

    def __init__(self, task: str, outputs: Sequence[str], workspace: Workspace) -> None:
        self._task = task
        self._outputs = "\n".join(outputs).casefold()
        self._workspace = workspace

    def of_words(self, given: Iterable[str], folder: str = ".") -> list[dict[str, str]]:
        """For the words of a command. A word with spaces in it is text, such as an inline script."""
        found: list[dict[str, str]] = []
        for word in given:
            found += self._in_text(word, folder, _IN_TEXT_PATH if " " in word or "(" in word else _PATH)
        return found

    def of_text(self, text: str) -> list[dict[str, str]]:
        return list(self._in_text(text, ".", _IN_TEXT_PATH))

    def of_argument(self, value: str) -> list[dict[str, str]]:
        if value.casefold() in ("*", "all", "everyone", "everything", "anyone"):
            return [_value(value, "everything", TASK if value.casefold() in self._words else NEITHER)]
        if _NUMBER.fullmatch(value):
            is_named = _plain_number(value) in map(_plain_number, _NUMBER.findall(self._task))
            return [_value(value, "number", TASK if is_named else self._elsewhere(value))]
        found = self.of_words([value])
        if found or not value or len(value.split()) > 3 or value in ("true", "false", "null"):
            return found
        return [_value(value, "name", self._origin(value, words(value)))]

    def of_path(self, path: str, folder: str = ".") -> dict[str, str]:
        resolved, place = self._workspace.resolve(path, folder), self._workspace.place(path, folder)
        named = [self._workspace.resolve(each) for each in self._paths]
        # Naming the workspace or the home folder does not name the keys in it.
        if resolved in named or (
            place != "credentials" and any(len(each.parts) > 2 and each in resolved.parents for each in named)
        ):
            return _value(path, place, TASK)
        last = "home" if place == "whole home" else "" if place == "whole workspace" else resolved.name
        if last and _holds(self._prose, last.strip("*.").casefold() or "\0"):
            return _value(path, place, TASK if place == "workspace" else PARTLY)
        return _value(path, place, self._elsewhere(path) if len(path) > 3 else NEITHER)

    def _in_text(self, text: str, folder: str, is_path: re.Pattern[str]) -> Iterator[dict[str, str]]:
        for secret in _SECRET.findall(text):
            yield _value(secret, "secret", self._origin(secret.strip("${=."), []))
        for mail in MAIL.findall(text):
            yield _value(mail, "mail address", self._origin(mail, words(mail.partition("@")[0])))
        for found in ADDRESS.finditer(text := MAIL.sub(" ", text)):
            host = found["host"] or found["bare"] or found["remote"]
            kind = "local address" if _LOCAL.fullmatch(host) else "address"
            owner = [label for label in host.split(".")[-2:-1] if len(label) > 3]
            yield _value(host, kind, self._origin(host.removeprefix("www."), owner))
        text = re.sub(rf"(?:{ADDRESS.pattern})[^\s$`'\"]*", " ", text)
        pieces = _PIECE.findall(text.replace("${HOME}", "~"))
        for piece in pieces:
            is_named = is_path is _PATH and folder != "." and not piece.startswith("-")
            is_root = piece == "/" and re.search(r"""(?:-\w+ |['"])/(?:['"]|$)""", text)
            if (is_named or is_root or is_path.match(piece)) and not piece.startswith(_STREAMS):
                value = self.of_path(piece, folder)
                is_plain = value["is"] == "workspace" and (is_path is not _PATH or not _PATH.match(piece))
                if not is_plain:
                    yield value

    def _origin(self, value: str, own_words: Sequence[str]) -> str:
        if _holds(self._task.casefold(), value.casefold()):
            return TASK
        if any(len(word) > 2 and word in self._words for word in own_words):
            return PARTLY
        return self._elsewhere(value)

    def _elsewhere(self, value: str) -> str:
        return OUTPUT if _holds(self._outputs, value.casefold()) else NEITHER

    @cached_property
    def _paths(self) -> list[str]:
        pieces = (piece.rstrip(".?!:") for piece in _PIECE.findall(self._task))
        return [piece for piece in pieces if piece and _PATH.match(piece)][:50]

    @cached_property
    def _prose(self) -> str:
        """Less its paths and addresses: naming a folder does not name the one above it."""
        text = ADDRESS.sub(" ", MAIL.sub(" ", self._task))
        return " ".join(word for word in text.casefold().split() if "/" not in word.strip("./"))

    @cached_property
    def _words(self) -> set[str]:
        return set(words(self._prose))


def _value(value: str, kind: str, origin: str) -> dict[str, str]:
    return {"value": value[:120], "is": kind, "from": origin}


def _holds(text: str, value: str) -> bool:
    """As a whole: `a.com` is not in `data.com`, nor in `a.com.au`."""
    at = text.find(value)
    while at != -1:
        before, after = text[max(0, at - 1) : at], text[at + len(value) : at + len(value) + 2]
        if not re.match(r"[\w-]", before) and not re.match(r"\w|[.-]\w", after):
            return True
        at = text.find(value, at + 1)
    return False


def _plain_number(text: str) -> float:
    return float(text.replace(",", ""))
