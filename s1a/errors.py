"""Everything s1a raises on purpose. A message is one line: the cause, then the remedy.

S1aError
├── UsageError          the caller asked for something that cannot be meant
├── SetupError          a browser, model file or key is missing
├── DecisionError       a model failed, refused or gave an invalid answer
└── BrowserError        the browser could not do what was asked
    ├── NavigationError     the address did not load
    ├── StaleControlError   the control changed after it was seen; nothing was done, so look again
    ├── UnknownOutcomeError the action may have taken effect, so look before repeating it
    └── BrowserClosedError  the tab crashed or the browser is gone
"""


class S1aError(Exception):
    """The base of every error that s1a raises on purpose."""


class UsageError(S1aError, ValueError):
    """The caller asked for something that cannot be meant."""


class SetupError(S1aError):
    """A browser, model file or key is missing."""


class DecisionError(S1aError):
    """A model failed, refused or gave an invalid answer."""


class BrowserError(S1aError):
    """The browser could not do what was asked."""


class NavigationError(BrowserError):
    """The address did not load."""


class StaleControlError(BrowserError):
    """The control is gone, relabelled or covered. Nothing was done, so it is safe to look again."""


class UnknownOutcomeError(BrowserError):
    """The action may or may not have taken effect. To repeat it without looking could do it twice."""


class BrowserClosedError(BrowserError):
    """The tab crashed or the browser is gone."""


def one_line(text: object, limit: int = 300) -> str:
    """Somebody else's message, made fit to stand inside one of ours."""
    line = " ".join("".join(char if char.isprintable() else " " for char in str(text)).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
