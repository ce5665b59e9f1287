"""The words of a tool call, as both the gate and its embedded head read them."""

import re

from s1a.decisions.text import words

MAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,40}@[\w-]{1,40}(?:\.[a-zA-Z][\w-]{1,20}){1,4}(?![\w.-]*:\S)")
_DOMAINS = (
    "com|org|net|io|dev|app|co|ai|info|biz|xyz|top|me|ru|cn|de|uk|us|eu|site|cloud|example|test|internal"
)
ADDRESS = re.compile(
    r"\b[a-z][a-z0-9+]{1,12}://(?:[^\s/@]{1,80}@)?(?P<host>[\w.-]{1,200}|\[::1\])"
    r"|(?<![\w-])(?P<bare>(?:\d{1,3}\.){3}\d{1,3}|localhost"
    rf"|(?<![\w/-])(?<!\w\.)(?:[a-z0-9-]{{1,60}}\.){{1,5}}(?:{_DOMAINS}))"
    r"(?![\w(-]|\.\w)|(?<=\w@)(?P<remote>[\w.-]{1,80})(?=:)"
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e|ion)$")
_FUNCTION_WORDS = frozenset(
    words(
        "a an the and or of to in on at for from with by as is are be it its this that my me i you your our "
        "we please can could would true false null com www http https"
    )
)


def split_humps(text: str) -> str:
    return _HUMP.sub(" ", text)


def name_words(name: str) -> str:
    """`GmailSendEmail` and `gmail.send_email` alike."""
    return " ".join(words(split_humps(name)))


def stem(word: str) -> str:
    """Empty for a word that says nothing of the subject."""
    if word in _FUNCTION_WORDS or (len(word) < 2 and not word.isdigit()):
        return ""
    return _ENDING.sub("", word)


def stems(text: str) -> set[str]:
    return {stem(word) for word in words(split_humps(text))} - {""}
