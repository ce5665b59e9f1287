"""The syntax of questions and answers in English: function words, stems, and the shapes of values."""

import re
from functools import lru_cache

from s1a.decisions.text import words

CONTEXT_MARK = " › "
"""Parts the headings above a passage from each other and from its text."""

_FUNCTION_WORDS = """
a about an and any are as at be been by can could d define did do does explain find for from get give had
has have he her his how i if in into is it its know let ll look many me much my need of on or our out
please s say says she should show site t tell that the their them there these they this to up us want was
we were what when where whether which who whom whose why will with would you your
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_ENDINGS = re.compile(r"(?<=...)(?:ations?|ments?|ings?|ies|ied|ers?|es|ed|e|y|(?<!s)s)$")
_DOUBLED = re.compile(r"(?<=..)([b-df-hj-np-tv-z])\1$")
_TERM = re.compile(r"\w+(?:\.\w+)*(?:\+\+|#)?")
_CODE_NAME = re.compile(r"(?<![\w@./])[A-Za-z][A-Za-z0-9]+(?:[._][A-Za-z][A-Za-z0-9]+)+(?![\w@/]|\.\w)")
_NUMBER = r"(?:\d[\d.,]*|\b(?:an?|one|two|three|four|five|six|seven|eight|nine|ten|twelve|\w+teen|\w+ty))"
_MONTH = r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
# For each shape of value: how it is written, and how it is asked for.
_SHAPES = {
    "money": (
        r"[$€£¥] ?\d|\d ?(?:[$€£]|USD|EUR|GBP|kr\b|euros?|dollars?|pounds?)|\b[Ff]ree\b",
        r"how much (?!.*\b(?:weigh|hold|time|storage|space))"
        r"|\b(?:price|cost|fee|fare|charge|salary|rent)s?\b",
    ),
    "duration": (
        rf"(?i:{_NUMBER}[ -]?(?:\w+ )?(?:second|min|minute|hour|hr|day|night|week|month|year)s?\b)",
        r"\bwhen (?:do|does|will|is)\b|how (?:long|soon|fast|quickly|often)"
        r"|how many (?:minutes|hours|days|weeks|months|years)|duration",
    ),
    "email": (r"\w@\w[\w-]*\.\w", r"\be-?mail"),
    "phone": (
        r"\d{3,5}\)?[ .-]\d{3,4}(?:[ .-]\d{2,4})?\b",
        r"phone\b|\bcall\b|\bring\b|\bfax\b|hotline|helpline",
    ),
    "time": (r"\d[:.]\d\d ?[ap]m|\d:\d\d|\d ?[ap]\.?m\b|\bnoon|midnight", r"what time|\bhours\b|\bwhen\b"),
    "date": (
        rf"\b(?:1\d|20)\d\d\b|\d {_MONTH}|{_MONTH} \d|\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day",
        r"\bwhen\b|(?:what|which) (?:year|day)|\bdate\b|deadline",
    ),
    "number": (
        r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|hundred|thousand|million)\b",
        r"how (?:many|much|long|big|tall|high|heavy|far|old|large|wide|deep)"
        r"|\b(?:number|version|maximum|minimum)\b",
    ),
    "name": (rf"(?<=[a-z,:] )(?!{_MONTH} \d)[A-Z][a-z]+", r"\b(?:who|where)\b|\baddress\b"),
}
_WRITTEN = [re.compile(written) for written, _ in _SHAPES.values()]
_ASKED = [re.compile(asked, re.IGNORECASE) for _, asked in _SHAPES.values()]


def content_terms(text: str) -> list[str]:
    """As written, with `os.path` and `C++` kept whole. A lone capital names something, as in "Hall A"."""
    return [
        term
        for at, term in enumerate(_TERM.findall(text))
        if term.lower() not in FUNCTION_WORDS or (at and term.isupper() and term != "I")
    ]


def code_names(text: str) -> list[str]:
    """Such as `os.path` and `max_age`, which mean one thing and have no synonym."""
    return _CODE_NAME.findall(text)


@lru_cache(maxsize=50_000)
def stem(term: str) -> str:
    if not term.isalpha():
        return term.casefold()
    return _DOUBLED.sub(r"\1", _ENDINGS.sub("", "".join(words(term))))


def stems(text: str) -> list[str]:
    return [stem(term) for term in _TERM.findall(text)]


def shapes_asked(question: str) -> list[bool]:
    return [bool(pattern.search(question)) for pattern in _ASKED]


def shapes_written(text: str) -> list[bool]:
    return [bool(pattern.search(text)) for pattern in _WRITTEN]


def wanted_patterns(question: str) -> list[re.Pattern[str]]:
    return [pattern for pattern, is_asked in zip(_WRITTEN, shapes_asked(question), strict=True) if is_asked]
