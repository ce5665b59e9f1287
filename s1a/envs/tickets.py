"""Labelled tickets as episodes of one step, in which the `ticket` policy picks a queue."""

import json
import logging
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from s1a.agent.environment import Environment, Turn
from s1a.agent.player import Player
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.envs.tables import cell, column_of, read_table, table_in
from s1a.errors import UsageError, one_line
from s1a.rails.branches.intent import NONE, TICKET
from s1a.resources import resource_dir
from s1a.rows import Row

if TYPE_CHECKING:
    from s1a.envs.catalog import Options

BANK_TICKET = "bank-ticket"
MOST_QUEUES = 1000

_SUBJECTS = ("subject", "ticketsubject", "title", "summary")
_TEXTS = (
    "text",
    "body",
    "message",
    "description",
    "ticketdescription",
    "content",
    "query",
    "utterance",
    "ticket",
)
_LABELS = (
    "labeltext",
    "label",
    "queue",
    "intent",
    "category",
    "team",
    "department",
    "tickettype",
    "topic",
    "type",
)
_OUT_OF_SCOPE = (NONE, "oos", "out of scope", "out_of_scope")
_MOST_CHARACTERS = 4000
_log = logging.getLogger("s1a")


@dataclass(frozen=True)
class Ticket:
    text: str
    queues: Mapping[str, Any]
    right: str


class Tickets(Environment):
    """A seed is a place in the shuffled file. The score is 1 if the likeliest queue is the labelled one."""

    max_steps = 1
    history = 0

    def __init__(self, tickets: Sequence[Ticket], policy: str = "") -> None:
        # Files are often grouped by label, and the first few episodes should be a fair sample.
        self._tickets = random.Random(0).sample(tickets, len(tickets))
        self._ticket = self._tickets[0]
        self._queues = {queue for ticket in tickets for queue in ticket.queues}
        self._is_policy_named = bool(policy)
        self.policy = policy or (BANK_TICKET if self._are_listed_by(Policies(), BANK_TICKET) else TICKET)
        self.episodes = len(tickets)

    def reset(self, seed: int) -> Turn:
        self._ticket = self._tickets[seed % len(self._tickets)]
        return Turn({"text": self._ticket.text}, self._ticket.queues)

    def step(self, option: str) -> Turn:
        ticket = self._ticket
        is_right = option == ticket.right
        verdict = "Right" if is_right else f"Wrong, it is {ticket.right}"
        return Turn({"text": ticket.text}, feedback=f"{verdict}: {ticket.text}", score=is_right)

    def expert(self) -> Sequence[str]:
        raise UsageError("Tickets have their labels already; run `s1a train ticket --data FILE` on them.")

    def player(self, model: DecisionModel) -> Player:
        has_own_head = not self._is_policy_named and self._are_listed_by(model.policies, TICKET)
        return Player(model, TICKET if has_own_head else self.policy, self.history)

    def _are_listed_by(self, policies: Policies, name: str) -> bool:
        return self._queues <= set(policies.get(name).spec.criteria or ())


def create(options: "Options") -> Tickets:
    if options.data is None:
        _log.info("These are the bundled tickets, which a model wrote and labelled; --data takes others.")
    path = options.data or resource_dir("labelled") / f"{TICKET}.jsonl"
    return Tickets(read_tickets(table_in(path, ("test", "tickets"))), options.variant)


def read_tickets(path: Path) -> list[Ticket]:
    """A row's queues are its `options`, or else all the labels in the file."""
    placed = read_table(path)
    rows = list(placed.values())
    subject, body, label = (column_of(rows, names) for names in (_SUBJECTS, _TEXTS, _LABELS))
    if not (subject or body) or label is None:
        lacking = "label" if subject or body else "text"
        raise UsageError(
            f"{path} has no column `{lacking}`; rename one of {one_line(', '.join(rows[0]), 120)}."
        )
    spellings = dict.fromkeys(_OUT_OF_SCOPE, NONE)
    filled: list[tuple[str, Row, str, str]] = []
    for where, row in placed.items():
        text = "\n".join(filter(None, (cell(row.get(column)) for column in (subject, body) if column)))
        if text and (name := cell(row.get(label))):
            filled.append((where, row, text[:_MOST_CHARACTERS], spellings.setdefault(name.casefold(), name)))
    if not filled:
        raise UsageError(f"No row of {path} has both a text and a label; fill them in.")
    if len(filled) < len(rows):
        _log.warning(
            "%d of the rows in %s lack a text or a label, and are left out.", len(rows) - len(filled), path
        )
    labels = dict.fromkeys(sorted({right for *_, right in filled}))
    return [_ticket(text, row.get("options") or labels, right, where) for where, row, text, right in filled]


def _ticket(text: str, queues: Any, right: str, where: str) -> Ticket:
    if isinstance(queues, str):
        try:
            queues = json.loads(queues)
        except (ValueError, RecursionError):
            queues = None
    if isinstance(queues, list):
        queues = dict.fromkeys(map(cell, queues))
    if not isinstance(queues, dict) or "" in queues:
        raise UsageError(f"{where} has unreadable `options`; give a JSON object of queue to description.")
    if not 2 <= len(queues) <= MOST_QUEUES:
        raise UsageError(
            f"{where} has {len(queues):,} queues to choose from; the labels must name 2 to {MOST_QUEUES:,}."
        )
    named = (
        right
        if right in queues
        else next((name for name in queues if name.casefold() == right.casefold()), None)
    )
    if named is None:
        raise UsageError(f"{where} has the label {one_line(right, 40)!r}; use one of its `options`.")
    return Ticket(text, queues, named)
