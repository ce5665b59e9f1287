"""Takes our own variables from a `.env` file into the environment, where it has none of its own.

The working directory may be a stranger's, such as a clone. So its `.env` cannot name a program, and the
addresses that it names never get a key from the environment. A file that the user names is trusted.
"""

import os
import re
from pathlib import Path

from s1a.errors import UsageError, one_line
from s1a.textfiles import decode, read_bytes, user_path

NAMING_VARIABLE = "S1A_ENV_FILE"

_JEV_KEYS = ("TYPESAFE_API_KEY", "OPENROUTER_API_KEY", "AI_GATEWAY_API_KEY", "PYDANTIC_AI_GATEWAY_API_KEY")
# Each variable that says where requests go, with the keys that would go along.
_DESTINATIONS = {
    "TYPESAFE_BASE_URL": _JEV_KEYS,
    "S1A_JEV_SERVER": ("TYPESAFE_API_KEY",),
    "S1A_CHAT_BASE_URL": ("S1A_CHAT_API_KEY",),
    "OPENAI_BASE_URL": ("S1A_CHAT_API_KEY", "OPENAI_API_KEY"),
}
# Each can loosen a guard, so the user is told.
_ANNOUNCED = ("S1A_POLICIES", "S1A_SERVE_KEY")
_FROM_ANY_FOLDER = {
    *_ANNOUNCED,
    *_DESTINATIONS,
    *(key for keys in _DESTINATIONS.values() for key in keys),
    "S1A_CHAT_INPUT_PRICE",
    "S1A_CHAT_MODEL",
    "S1A_CHAT_OUTPUT_PRICE",
    "S1A_HOME",
    "S1A_JEV_MAX_OPTIONS",
    "S1A_JEV_TIMEOUT",
    "S1A_LEDGER_USD",
    "S1A_MODEL",
    "TYPESAFE_DEFAULT_MODEL",
}
_MAX_BYTES = 2**20
_LINE = r"(?i)\s*(?:export\s+|set\s+|\$env:)?(\w+)\s*([=:]?)\s*(.*)"
_VALUE = r"""(?:"(.*?)"|'(.*?)'|[“”„](.*?)[”“]|‘(.*?)’|(?!["'“”„‘])(.*?))(?:\s+#.*)?"""


class EnvFile:
    def __init__(self) -> None:
        self.places: dict[str, str] = {}
        """By variable, the file and line that set it."""
        self.notices: list[str] = []

    def take(self, named: str | Path | None = None) -> None:
        """From the file that is named here or in S1A_ENV_FILE, or else from the working directory's."""
        named = named or os.environ.get(NAMING_VARIABLE)
        # `.env` is also a name for a virtual environment.
        if str(named) == os.devnull or not (named or os.path.isfile(".env")):  # noqa: PTH113 - it never raises
            return
        try:
            given = _read(user_path(named or ".env"), self.notices)
        except UsageError as error:
            if named:
                raise
            self.notices.append(str(error))
            return
        wanted = {name: entry for name, entry in given.items() if not os.environ.get(name)}
        for name, (value, place) in (wanted if named else _distrusted(wanted, given, self.notices)).items():
            os.environ[name], self.places[name] = value, place
        os.environ[NAMING_VARIABLE] = os.devnull  # child processes inherit the outcome

    def located(self, message: str) -> str:
        """A complaint about a variable or its value, with the line that set it."""
        for name, place in self.places.items():
            if re.search(rf"\b{name}\b", message) or repr(os.environ.get(name)) in message:
                return f"{message} {name} is set in {place}."
        return message


def is_ours(name: str) -> bool:
    return name in _FROM_ANY_FOLDER or (name.startswith("S1A_") and name != NAMING_VARIABLE)


def complete_addresses() -> None:
    """An address may lack its scheme here too."""
    for name in _DESTINATIONS:
        if name.endswith("_URL") and (typed := os.environ.get(name)) and "://" not in typed:
            from s1a.runtime.urls import normalise_url

            try:
                os.environ[name] = normalise_url(typed)
            except UsageError:
                continue  # the backend that needs it refuses it


def _read(path: Path, notices: list[str]) -> dict[str, tuple[str, str]]:
    """Each value of ours, with its place. Nothing is expanded: `${KEY}` could copy a key into an address."""
    given = {}
    for number, line in enumerate(decode(read_bytes(path, _MAX_BYTES)).split("\n"), 1):
        found = re.fullmatch(_LINE, line.strip().lstrip("\ufeff"))
        if not found or not is_ours(name := found[1].upper()):
            continue
        place = f"{path}, line {number}"
        is_readable = found[2] and len(line) < 10_000 and "\0" not in line
        if not is_readable or not (written := re.fullmatch(_VALUE, found[3])):
            notices.append(f"Skipped {place}; write it as {one_line(name, 60)}=VALUE, and close any quotes.")
        elif "${" in (value := "".join(filter(None, written.groups()))):
            notices.append(f"Skipped {place}; ${{...}} is not expanded, so write the value out.")
        elif value and not found[3].startswith("#"):
            given[name] = value, place
        else:
            given.pop(name, None)
    return given


def _distrusted(
    wanted: dict[str, tuple[str, str]], given: dict[str, tuple[str, str]], notices: list[str]
) -> dict[str, tuple[str, str]]:
    remedy = "if the file is your own, run `s1a --env-file .env ...`"
    allowed = {name: entry for name, entry in wanted.items() if name in _FROM_ANY_FOLDER}
    if refused := [name for name in wanted if name not in allowed]:
        names = one_line(", ".join(refused), 200)
        notices.append(f"Skipped {names} in .env, which any folder could hold; check the name, or {remedy}.")
    for name, keys in _DESTINATIONS.items():
        if name == "OPENAI_BASE_URL" and os.environ.get("S1A_CHAT_BASE_URL"):
            allowed.pop(name, None)  # we would not use it
        if name not in allowed or (name == "S1A_JEV_SERVER" and _keeps_address(allowed[name][0])):
            continue
        value, place = allowed[name]
        # Settings are read in any letter case.
        held = [key for key, secret in os.environ.items() if key.upper() in keys and secret]
        held = [key for key in held if key not in given or given[key][0] != os.environ[key]]
        for key in held:
            del os.environ[key]
        allowed |= {key: given[key] for key in keys if key in given}
        kept = f" It does not get your {', '.join(held)}; {remedy}." if held else ""
        notices.append(f"{place} sets {name} to {shown(name, value)}.{kept}")
    for name in filter(allowed.__contains__, _ANNOUNCED):
        value, place = allowed[name]
        notices.append(f"{place} sets {name} to {shown(name, value)}.")
    return allowed


def _keeps_address(jev_server: str) -> bool:
    return jev_server.lower() == "typesafe" or bool(os.environ.get("TYPESAFE_BASE_URL", "").strip())


def shown(name: str, value: str) -> str:
    """A setting's value, without what may be secret in it."""
    if re.search(r"KEY|SECRET|TOKEN|PASSWORD|WEBHOOK", name):
        return "(hidden)"
    if name.endswith("_URL"):
        value = re.sub(r"^(\w+://)?[^/\\]*@", r"\1", re.split(r"[?#]", value)[0])
    return one_line(value, 200)
