"""The `s1a` command. Commands import what they need when they run, so that `--help` is instant."""

from s1a.cli.app import main

__all__ = ["main"]
