"""Routes a ticket to one of the user's queues, or to a person."""

from s1a.agent.branch import Adapter, Branch
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.rails.branches.intent import NONE, TICKET, Options, own_options

_NO_QUEUE = "No queue is meant for this ticket, or it does not say what is wanted."
_MOST_CHARACTERS = 4000


class TicketRouter(Adapter):
    """`queues` may be left out when the policy lists them, as it does after `s1a train`.

    With `shadow`, each route is logged and every ticket goes to a person.
    """

    def __init__(
        self, queues: Options | None = None, model: DecisionModel | None = None, *, shadow: bool = False
    ) -> None:
        self._branch = Branch(TICKET, model, shadow=shadow)
        self.queues = own_options(queues, self._branch.policy, "queues")
        # A head trained on the listed queues takes no other option.
        self._options = self.queues if self._branch.policy.spec.criteria else self.queues | {NONE: _NO_QUEUE}

    async def route(self, text: str) -> str | None:
        """The queue's name; or None for a person, when no queue fits or the model is unsure or fails."""
        if not isinstance(text, str):
            raise UsageError("The ticket is not text; give its subject and body as one string.")
        if not text.strip():
            return None
        answer = await self._branch.ask({"text": text[:_MOST_CHARACTERS]}, self._options)
        return answer.choice if isinstance(answer, ChoiceAnswer) and answer.choice in self.queues else None
