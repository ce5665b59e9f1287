"""ALFWorld: household tasks, played in text. See docs/alfworld.md."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from s1a.agent.environment import Environment
    from s1a.envs.catalog import Options


def create(options: "Options") -> "Environment":
    from s1a.envs.alfworld.environment import AlfWorld
    from s1a.envs.alfworld.games import find_games
    from s1a.envs.alfworld.text_world import TextWorld
    from s1a.envs.alfworld.thor_world import ThorWorld

    games = find_games(options.data, options.variant, teaching=options.teaching)
    return AlfWorld(games, ThorWorld(games) if options.headed else TextWorld())
