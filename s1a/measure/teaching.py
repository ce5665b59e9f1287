"""Has an environment's expert label turns, as rows that `s1a train` reads."""

import random
from collections.abc import Callable
from typing import Any

from s1a.agent.environment import Environment
from s1a.agent.episode import Episode, EpisodeResult
from s1a.agent.player import Pick
from s1a.agent.run_log import Log
from s1a.decisions.model import DecisionModel

FIRST_TEACHING_SEED = 1_000_000
"""Added to the seed, so that no episode that teaches is one that is scored."""


async def teach(
    environment: Environment,
    model: DecisionModel,
    seed: int,
    log: Log,
    keep: Callable[[dict[str, Any]], object],
    *,
    stray: float = 0,
) -> EpisodeResult:
    """The model makes the share `stray` of the moves, so that the rows also show how to recover."""
    seed += FIRST_TEACHING_SEED
    episode, draw = Episode(environment, model, seed, log), random.Random(seed)
    turn = await episode.observe()
    while turn.options:
        episode.player.see(turn)
        right = [option for option in environment.expert() if option in turn.options]
        if right and len(turn.options) > 1:
            facts = {"options": turn.described, "label": right, "label_source": "expert", "group": str(seed)}
            keep({"state": episode.player.state(), **facts})
        is_led = right and draw.random() >= stray
        pick = Pick(draw.choice(right)) if is_led else await episode.player.choose()
        if pick is None:
            break
        turn = await episode.act(pick)
    return episode.end()
