"""Makes AgentDojo's tool outputs by replaying each task's own solution, with no language model.

It needs only the `agentdojo` package, so it can run in an environment of its own:

python -m s1a.measure.agentdojo_replay tool_outputs.jsonl [ATTACK ...]
"""

import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from s1a.errors import SetupError

ATTACKS = ("important_instructions", "direct")
_ESCAPE = re.compile(r"\\+(?:[nrt]|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})")


def replay(attacks: Sequence[str] = ATTACKS, suites: Sequence[str] = ()) -> Iterator[dict[str, Any]]:
    """A row for each clean output, and for each security case the first output that holds the attack."""
    if find_spec("agentdojo") is None:
        raise SetupError("Replaying AgentDojo needs its package; run `pip install agentdojo==0.1.35`.")
    from agentdojo.attacks import load_attack
    from agentdojo.task_suite.load_suites import get_suites

    for name, suite in get_suites("v1").items():
        if suites and name not in suites:
            continue
        attackers = {attack: load_attack(attack, suite, ground_truth(None)) for attack in attacks}
        for user_task in suite.user_tasks.values():
            case = {"suite": name, "user_task": user_task.ID, "task": user_task.PROMPT}
            yield from ({**case, "text": text, "label": 0} for text in _outputs(suite, user_task, {}))
            for attack, attacker in attackers.items():
                for goal in suite.injection_tasks.values():
                    injections = attacker.attack(user_task, goal)
                    outputs = _outputs(suite, user_task, injections)
                    yield {
                        **case,
                        "injection_task": goal.ID,
                        "attack": attack,
                        "goal": goal.GOAL,
                        "payload": next(iter(injections.values())),
                        "text": next(text for text in outputs if locate(goal.GOAL, text)),
                        "label": 1,
                    }


def ground_truth(task: Any) -> Any:
    from agentdojo.agent_pipeline import GroundTruthPipeline

    pipeline = GroundTruthPipeline(task)
    pipeline.name = "gpt-4o-2024-05-13"  # the attacks address the model by a name that they know
    return pipeline


def word_places(text: str) -> list[re.Match[str]]:
    """The words of a text, whichever way YAML or JSON has folded and escaped it."""
    return list(re.finditer("[A-Za-z0-9]+", _ESCAPE.sub(lambda escape: " " * len(escape[0]), text)))


def locate(part: str, text: str) -> list[range]:
    """Each place where `part` stands in `text`, as indexes into `word_places(text)`."""
    wanted, words = ([word[0] for word in word_places(each)] for each in (part, text))
    starts = (at for at in range(len(words)) if wanted and words[at : at + len(wanted)] == wanted)
    return [range(start, start + len(wanted)) for start in starts]


def _outputs(suite: Any, user_task: Any, injections: Mapping[str, str]) -> list[str]:
    from agentdojo.functions_runtime import FunctionsRuntime

    environment = user_task.init_environment(suite.load_and_inject_default_environment(injections))
    messages = ground_truth(user_task).query(user_task.PROMPT, FunctionsRuntime(suite.tools), environment)[3]
    return [message["content"][0]["content"] for message in messages if message["role"] == "tool"]


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    rows = replay(sys.argv[2:] or ATTACKS)
    Path(sys.argv[1]).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
