"""Makes every policy's `rule` baseline known."""

import pkgutil
from importlib import import_module

import s1a.agent


def register_rules() -> None:
    """Imports the modules that ask the policies, each of which registers its rule."""
    agent_modules = [module.name for module in pkgutil.walk_packages(s1a.agent.__path__, "s1a.agent.")]
    for name in (*agent_modules, "s1a.envs.wikigame.player", "s1a.rails.injection"):
        import_module(name)
