"""Saved HTML as text, for training on manuals and for counting false alarms on whole pages."""

import re
import warnings

from bs4 import BeautifulSoup, XMLParsedAsHTMLWarning

_BLOCKS = "p div li tr h1 h2 h3 h4 h5 h6 dt dd pre br title section article blockquote option button td th"


def page_text(html: bytes) -> str:
    """All the text of a page, a block to a line."""
    with warnings.catch_warnings(action="ignore", category=XMLParsedAsHTMLWarning):
        soup = BeautifulSoup(html, "lxml")
    for tag in soup(["script", "style", "template"]):
        tag.decompose()
    blocks = set(_BLOCKS.split())
    pieces = []
    for node in soup.descendants:
        before = node.previous_sibling
        if getattr(node, "name", None) in blocks or getattr(before, "name", None) in blocks:
            pieces.append("\n")
        if type(node).__name__ == "NavigableString":
            pieces.append(re.sub(r"\s+", " ", str(node)))
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(pieces).split("\n"))))
