"""Turns the browser's failures into one line each."""

import re

from s1a.errors import BrowserClosedError, BrowserError, NavigationError, UnknownOutcomeError, one_line

_CLOSED = re.compile(r"(Target|Page) crashed|(Target page, context or browser|Browser|Connection) .*closed")
_NETWORK_CAUSES = {
    "NAME_NOT_RESOLVED": "the host name is unknown; check its spelling and your connection",
    "NAME_RESOLUTION_FAILED": "the host name could not be looked up; check your connection",
    "CONNECTION_REFUSED": "the connection was refused; check the port, and that the server is running",
    "INTERNET_DISCONNECTED": "there is no network; check your connection",
    "ADDRESS_UNREACHABLE": "there is no route to the host; check your connection",
    "TIMED_OUT": "the server did not answer; try again later",
    "EMPTY_RESPONSE": "the server hung up without an answer; try again later",
    "TOO_MANY_REDIRECTS": "it redirects without end; check the address",
    "UNSAFE_PORT": "Chromium refuses that port; serve the page on another",
    "FILE_NOT_FOUND": "there is no such file; check the path",
    "CERT_": "its certificate is not trusted; check the address",
    "SSL_": "the secure connection failed; try http:// if the server has no TLS",
    "PROXY": "the proxy failed; check your proxy settings",
    "TUNNEL": "the proxy refused the connection; check your proxy settings",
}
_AFTER_SENDING = (
    "ERR_EMPTY_RESPONSE",
    "ERR_CONNECTION_RESET",
    "ERR_CONNECTION_CLOSED",
    "ERR_TIMED_OUT",
    "ERR_HTTP2_",
)


class DocumentGoneError(UnknownOutcomeError):
    """The document was replaced during a call. A look is repeated then; an action never is."""

    def __init__(self) -> None:
        super().__init__("The page changed during the action, so its outcome is unknown; look again.")


class DialogOpenedError(BrowserError):
    """A dialog stopped the page, and with it the call that was under way."""

    def __init__(self) -> None:
        super().__init__("A dialog is waiting for an answer; observe it, then call handle_dialog.")


class TabClosedError(BrowserClosedError):
    """Only this tab is gone, so another may take over."""

    def __init__(self) -> None:
        super().__init__("The tab or the browser was closed; open a new tab, or start a new runtime.")


class UnansweredError(NavigationError, UnknownOutcomeError):
    """The server may have got the request, and acted on it."""


class PageHungError(UnknownOutcomeError):
    def __init__(self) -> None:
        super().__init__(
            "The page stopped responding, so its script was stopped; "
            "the action may have taken effect, so look before repeating it."
        )


def reason(error: BaseException) -> str:
    """The first line of a Playwright error, without the name of the call."""
    first = (str(error).splitlines() or [type(error).__name__])[0]
    return one_line(re.sub(r"^\w+\.\w+: (Protocol error \(.*?\): )?", "", first), 200).rstrip(".")


def means_closed(error: BaseException) -> bool:
    return bool(_CLOSED.match(reason(error)))


def unreachable(url: str, code: str) -> NavigationError:
    known = (cause for sign, cause in _NETWORK_CAUSES.items() if sign in code)
    cause = next(known, f"{code.removeprefix('net::') or 'it failed'}; check the address and try again")
    kind = UnansweredError if any(sign in code for sign in _AFTER_SENDING) else NavigationError
    return kind(f"{one_line(url, 120)} did not load: {cause}.")
