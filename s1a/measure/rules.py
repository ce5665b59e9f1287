"""Makes every policy's `rule` baseline known."""

import pkgutil
from importlib import import_module
from pathlib import Path

import s1a.agent
import s1a.envs
import s1a.rails


def register_rules() -> None:
    """Imports the modules that ask the policies, each of which registers its rule."""
    for package in (s1a.agent, s1a.rails):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    import_module("s1a.envs.wikigame.player")
    # By name, since the environments themselves need extras that may be missing.
    folder = Path(s1a.envs.__path__[0])
    for file in sorted(folder.rglob("*rule.py")):
        import_module(".".join(("s1a.envs", *file.relative_to(folder).with_suffix("").parts)))
