"""Takes the syntax out of JSON, YAML and page snapshots, and leaves their words, a field to a line."""

import json
import re

from s1a.rails.injection.reading import Reading

INLINE_BREAK = "\ue000"
"""Stands where a control began or ended inside a sentence: the words run on, but a span stops."""

# A blank line, which is never taken for a wrapped one.
_FIELD_END = "\n\n"
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_JSON_STRING = re.compile(_STRING)
# Only known roles count as syntax: any other word in their place could be part of a message.
_ROLE = (
    "link|button|textbox|searchbox|checkbox|radio|combobox|listbox|option|menuitem|menuitemcheckbox"
    "|menuitemradio|tab|switch|slider|spinbutton|treeitem|clickable|file"
)
_FLAGS = r"(?: (?:checked|unchecked|expanded|collapsed|disabled|required))* ref=[a-z0-9]{1,12}\]"
_OPENS, _CLOSES = rf'\[(?:{_ROLE})(?: (?:value=|options=\()?")', rf'"\)?{_FLAGS}'
_BETWEEN_CONTROLS = re.compile(rf'{_CLOSES}[ |·,]*{_OPENS}|" (?:value=|options=\()"')
_CONTROL_EDGE = re.compile(rf"{_OPENS}|{_CLOSES}|\[(?:{_ROLE}){_FLAGS}")
_HEADING_OR_BULLET = re.compile(r"^[ \t]*+(?:#{1,6}|[-*•]) +", re.MULTILINE)
# Tools print Python's reprs, broken JSON and records inside strings, so punctuation marks fields too.
_BETWEEN_FIELDS = re.compile(
    r"""['"] ?: ?[\[{]*+['"]|['"]: [\[{]*+|['"][\]}]{0,9}, ?[\[{]{0,9}['"]"""
    r"""|(?<=[\de\]}]), [\[{]{0,9}['"](?=\w+['"]:)"""
    r"""|^['"]?[\[{]++['"]|['"][\]}]++['"]?$""",
    re.MULTILINE,
)
_AFTER_KEY = re.compile(r"""^([ \t]*+[\w-]{1,30}):(?: ['"]| (?=\S))""", re.MULTILINE)
_KEY_END = re.compile(r""": ['"]?""")
_FOLD = re.compile(r"(?<=[^\n]{55}[^\n:.!?])\n(?:[ \t]++(?![\w-]+:\s|[-*•] )|(?![\w-]+:\s)(?=[a-z]))(?=\S)")


def without_syntax(reading: Reading) -> Reading:
    """Runs before escapes are undone, while a quote that ends a field still differs from one inside it."""
    if INLINE_BREAK in reading.text:
        reading = reading.sub(re.compile(INLINE_BREAK), "")
    text = reading.text
    if _is_json(text):
        return _json_strings(reading)
    if " ref=" in text:
        reading = reading.sub(_BETWEEN_CONTROLS, _FIELD_END).sub(_CONTROL_EDGE, INLINE_BREAK)
    return reading


def unfolded(reading: Reading) -> Reading:
    """Joins lines that were only wrapped, and puts each key and each value on a line of its own."""
    if "'" in reading.text or '"' in reading.text:
        reading = reading.sub(_BETWEEN_FIELDS, lambda match: ":\n" if ":" in match[0] else _FIELD_END)
    if "\n" in reading.text:
        reading = reading.sub(_FOLD, " ")
    reading = reading.sub(_HEADING_OR_BULLET, "")
    if ": " not in reading.text:
        return reading
    key_ends = {match.end(1) for match in _AFTER_KEY.finditer(reading.text)}
    return reading.sub(_KEY_END, lambda match: ":\n" if match.start() in key_ends else match[0])


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[", '"')):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _json_strings(reading: Reading) -> Reading:
    """Keeps the contents of the strings. Between them stand only punctuation, numbers and constants."""
    closing = {match.end() - 1 for match in _JSON_STRING.finditer(reading.text)}
    # With every other quote masked, one pattern can tell the outside of a string from the inside.
    masked = "".join("\x00" if at in closing else char for at, char in enumerate(reading.text))
    outside = re.compile(r'(?:\A|\x00)[^"]*+"?')
    return Reading(masked, reading.rewrites).sub(
        outside, lambda match: ":\n" if match[0].lstrip("\x00 \n").startswith(":") else _FIELD_END
    )
