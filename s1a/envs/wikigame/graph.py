"""A wiki as the game sees it: articles, their links and their first paragraphs."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Wiki:
    """Titles are as a reader sees them: decoded, and with spaces."""

    links: Mapping[str, tuple[str, ...]]
    """Every article's links in page order, without repeats or links to itself."""
    leads: Mapping[str, str]
    """The first paragraph of the articles that have one."""
