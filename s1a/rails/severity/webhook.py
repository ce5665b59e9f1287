"""Tells people of an escalation: a signed message that Slack takes, sent from a thread of its own."""

import hashlib
import hmac
import json
import re
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

import httpx

from s1a.errors import UsageError, one_line
from s1a.rails.severity.escalation import Escalation

WEBHOOK_FORMAT = 1
_WAITS = (0.5, 2.0, 6.0)
_TIMEOUT = 5.0
_LONGEST_WAIT = 15.0
_WORTH_RETRYING = (408, 425, 429)
_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "＠", "`": "'"})
# Chat programs make a link of anything shaped like an address.
_ADDRESS_MARK = re.compile(r":(?=//)|(?<=[\w-])[.。](?=[^\W\d_]{2})|(?<=\])\(|(?<=\d)\.(?=\d+\.\d)")


class Webhook:
    def __init__(self, url: str, secret: str | None = None, *, waits: Sequence[float] = _WAITS) -> None:
        try:
            address = httpx.URL(url.strip())
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            # Not quoted back: the address of a webhook is a secret.
            raise UsageError("The webhook is not a web address; give one that starts with https://.")
        self._url = address
        self._secret = secret
        self._waits = waits
        self._sending: list[threading.Thread] = []

    def post(self, escalation: Escalation, conversation: str, report: Callable[..., None]) -> None:
        """Returns at once. `report` is told `delivered`, `attempts` and `outcome` when it is over."""
        body = json.dumps(message(escalation, conversation)).encode()
        # No daemon, so that Python sees the delivery through before it exits.
        thread = threading.Thread(target=self._deliver, args=(body, escalation.id, report), daemon=False)
        thread.start()
        self._sending = [*(each for each in self._sending if each.is_alive()), thread]

    def wait(self) -> None:
        for thread in self._sending:
            thread.join()

    def _deliver(self, body: bytes, delivery: str, report: Callable[..., None]) -> None:
        for attempts, wait in enumerate([*self._waits, None], 1):
            status, outcome, asked_wait = self._attempt(body, delivery)
            if wait is None or (status and status < 500 and status not in _WORTH_RETRYING):
                report(delivered=200 <= status < 300, attempts=attempts, outcome=outcome)
                return
            time.sleep(min(max(wait, asked_wait), _LONGEST_WAIT))

    def _attempt(self, body: bytes, delivery: str) -> tuple[int, str, float]:
        """The status, or 0 for no answer; what happened, in words; and the wait that the server asks for."""
        sent = str(int(time.time()))
        headers = {"Content-Type": "application/json", "X-S1A-Delivery": delivery, "X-S1A-Timestamp": sent}
        if self._secret:
            headers["X-S1A-Signature"] = signature(self._secret, sent, body)
        try:
            # The answer's body is never read, so an endless one cannot keep the process alive.
            with httpx.stream("POST", self._url, content=body, headers=headers, timeout=_TIMEOUT) as answer:
                wait = answer.headers.get("Retry-After", "")
                return (
                    answer.status_code,
                    f"HTTP {answer.status_code}",
                    float(wait) if wait.isdecimal() else 0,
                )
        except (httpx.HTTPError, OSError, ValueError, ImportError) as error:
            return 0, type(error).__name__, 0


def signature(secret: str, timestamp: str, body: bytes) -> str:
    return "v1=" + hmac.new(secret.encode(), f"{timestamp}.".encode() + body, hashlib.sha256).hexdigest()


def message(escalation: Escalation, conversation: str) -> dict[str, Any]:
    """The agent's words stand only in `text`, where they are made harmless."""
    human = escalation.probabilities.get("human")
    lines = [
        escalation.headline,
        f"Goal: {_inert(escalation.goal)}",
        f"Turn {escalation.iteration}, {_inert(escalation.tool)}: {_inert(escalation.detail)}",
        f"Suggested: {_inert(escalation.action)}" + ("" if human is None else f" (p = {human:.2f})"),
        f"Conversation {_inert(conversation)}, incident {escalation.incident}",
    ]
    facts = {name: getattr(escalation, name) for name in ("id", "incident", "level", "action", "iteration")}
    return {
        "text": "\n".join(lines),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "s1a": {"format": WEBHOOK_FORMAT, **facts, "probabilities": escalation.probabilities},
    }


def _inert(text: str) -> str:
    return _ADDRESS_MARK.sub(r"[\g<0>]", one_line(text, 500)).translate(_MARKUP)
