"""Real windows on a desktop of their own, read through AT-SPI and worked by the browser agent's picker."""

from s1a.envs.desktop.environment import create

__all__ = ["create"]
