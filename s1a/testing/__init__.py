"""For tests of your own: the pytest plugin (docs/playwright.md), and an agent that follows a script."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from s1a.jiuwen.scripted import scripted_agent

__all__ = ["scripted_agent"]


def __getattr__(name: str) -> Any:
    # Every pytest run imports this package for the plugin, and openJiuwen takes seconds to load.
    if name != "scripted_agent":
        raise AttributeError(f"module 's1a.testing' has no attribute {name!r}")
    from s1a.jiuwen.scripted import scripted_agent

    return scripted_agent
