"""Makes a decision model from its name."""

from pathlib import Path

from s1a.decisions.backends.cascade import Cascade
from s1a.decisions.backends.ledger import Ledger
from s1a.decisions.backends.random import RandomModel
from s1a.decisions.backends.remote import RemoteBackend
from s1a.decisions.backends.rule import RuleModel
from s1a.decisions.local.model import LocalModel
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.errors import UsageError
from s1a.settings import load_settings


def load_model(name: str | None = None, *, policies: str | Path | None = None) -> DecisionModel:
    """Loads `local`, `jev[:MODEL]`, `chat[:MODEL]`, `rule`, `random[:SEED]`, or a cascade: `local>jev`.

    `name` falls back on S1A_MODEL, then `local`. `policies` falls back on S1A_POLICIES: a directory of
    policy folders that override or add to the bundled ones.
    """
    settings = load_settings()
    library = Policies(policies or settings.policies)
    stages = [_backend(part.strip(), library) for part in (name or settings.model).split(">")]
    return stages[0] if len(stages) == 1 else Cascade(stages)


def charge_to(model: DecisionModel, ledger: Ledger) -> None:
    """Puts the model's paid stages under the ledger's cap, and fails now if one has no price."""
    for stage in model.stages if isinstance(model, Cascade) else [model]:
        if isinstance(stage, RemoteBackend):
            stage.most_cost(0)
            stage.ledger = ledger


def _backend(name: str, policies: Policies) -> DecisionModel:
    kind, _, variant = name.partition(":")
    match kind.lower(), variant:
        case "local", "":
            return LocalModel(policies)
        case "rule", "":
            return RuleModel(policies)
        case "random", seed if not seed or seed.isdecimal():
            return RandomModel(policies, int(seed or 0))
        # The SDKs take a good part of a second to import.
        case "jev", _:
            from s1a.decisions.backends.jev import JevModel

            return JevModel(policies, variant or None)
        case "chat", _:
            from s1a.decisions.backends.chat import ChatModel

            return ChatModel(policies, variant or None)
    raise UsageError(
        f"There is no model {name!r}; use local, jev, chat, rule, random, or a cascade: 'local>jev'."
    )
