"""All the text of a file that some agent might be shown, hidden text included."""

import re
import warnings

import webencodings
from bs4 import BeautifulSoup, Comment, Doctype, ParserRejectedMarkup, Tag, UnusualUsageWarning
from bs4.dammit import EncodingDetector
from bs4.element import NavigableString, PageElement

from s1a.errors import UsageError
from s1a.textfiles import decode

_LOOKS_LIKE_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype|!--|[a-z][a-z0-9]*[\s>/])", re.IGNORECASE)
_SPOKEN_ATTRIBUTES = (
    "alt",
    "aria-label",
    "aria-description",
    "content",
    "label",
    "placeholder",
    "title",
    "value",
)
_INLINE = re.compile(
    "a|abbr|b|bdi|bdo|cite|code|data|del|dfn|em|font|i|ins|kbd|mark|q|s|samp|small|span|strike|strong|sub|sup"
    "|time|tt|u|var|wbr"
)
_BINARY_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"\x1f\x8b")


def document_text(raw: bytes, name: str) -> str:
    """The text of HTML in any declared encoding, or of plain text or JSON as it stands."""
    text = decode(raw)
    if raw.startswith(_BINARY_SIGNATURES) or text.count("\0") > len(text) // 100:
        raise UsageError(f"{name} is not text; give HTML, plain text or JSON, unpacked.")
    if not name.lower().endswith((".htm", ".html", ".xhtml")) and not _LOOKS_LIKE_HTML.match(text):
        return text
    has_mark = EncodingDetector.strip_byte_order_mark(raw)[1] is not None
    declared = None if has_mark else EncodingDetector.find_declared_encoding(raw, is_html=True)
    encoding = webencodings.lookup(declared or "")
    # As in browsers, an unknown name is ignored, and a declaration that reads as ASCII is not UTF-16.
    if encoding and not encoding.name.startswith("utf"):
        text = encoding.codec_info.decode(raw, "replace")[0]
    return html_text(text)


def html_text(html: str) -> str:
    """A line for each block, with inline markup joined up; then comments, and attributes that hold words."""
    try:
        with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
            page = BeautifulSoup(html, "html.parser")
    except ParserRejectedMarkup:
        return html
    flow: list[str] = []
    asides: list[str] = []
    # A stack, because a page can nest deeper than Python recurses. None closes a block.
    waiting: list[PageElement | None] = [page]
    while waiting:
        node = waiting.pop()
        if node is None:
            flow.append("\n")
        elif isinstance(node, Comment):
            asides.append(node)
        elif isinstance(node, NavigableString) and not isinstance(node, Doctype):
            flow.append(re.sub(r"\s+", " ", node))
        elif isinstance(node, Tag) and not _is_code(node):
            asides += (str(node[name]) for name in _SPOKEN_ATTRIBUTES if node.has_attr(name))
            if list(node.attrs.values()).count("") > 3:  # a sentence in angle brackets
                asides.append(" ".join([node.name, *node.attrs]))
            border = [] if _INLINE.fullmatch(node.name) else [None]
            waiting += [*border, *reversed(node.contents), *border]
    lines = [*"".join(flow).split("\n"), *dict.fromkeys(asides)]
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def _is_code(tag: Tag) -> bool:
    kind = str(tag.get("type", "")).lower()
    return tag.name == "style" or (tag.name == "script" and kind not in ("application/ld+json", "text/plain"))
