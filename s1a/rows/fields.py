"""The names and labels of a row, however they are spelt."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from s1a.errors import UsageError, one_line

Row: TypeAlias = dict[str, Any]

USUAL_COLUMNS = frozenset(
    ["arguments", "goal", "label", "options", "start", "state", "target", "task", "text", "tool", "url"]
)

# Spreadsheets write TRUE and FALSE in their user's language.
_YES = "1 true t yes y on ✓ ✔ ☑ ✅ ja wahr waar oui vrai sí si sì sim verdadero vero да истина 是 真 はい"
_NO = "0 false f no n off ✗ ✘ ☐ ❌ nein nee falsch onwaar non faux não falso нет ложь 否 假 いいえ"
_TRUTHS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def spelling(value: object) -> str:
    """Equal for "Yes." and " yes", in letters of any width, and for 2, "2.0" and "2,00"."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split()).rstrip(".\ufe0f")
    whole, _, fraction = text.replace(",", ".").partition(".")
    return whole if whole.isdecimal() and fraction in ("0", "00") else text


def truth_of(label: object) -> bool | None:
    return _TRUTHS.get(spelling(label))


def read_label(row: Row, where: str) -> bool:
    if row.get("label") in (None, ""):
        raise UsageError(f"{where} has no `label`; add one, 1 or 0.")
    label = truth_of(row["label"])
    if label is None:
        raise UsageError(f"{where} has the label {one_line(repr(row['label']), 40)}; use 1 or 0.")
    return label


def column_names(given: Iterable[str], expected: Sequence[str] = ()) -> list[str]:
    """Trimmed and in lower case. "Max Steps" becomes `max_steps` if that is expected."""
    known = {_letters(name): name for name in (*USUAL_COLUMNS, *expected)}
    names = [unicodedata.normalize("NFKC", name).replace("\ufeff", "").strip().lower() for name in given]
    # A leading sign sets a name apart on purpose, as in `_id` or `__label__`.
    return [known.get(_letters(name), name) if name[:1].isalnum() else name for name in names]


def check_distinct(names: Sequence[str], where: str) -> None:
    seen: set[str] = set()
    for name in filter(None, names):
        if name in seen:
            raise UsageError(f"{where} names `{one_line(name, 40)}` twice; keep one, or rename the other.")
        seen.add(name)


def _letters(name: str) -> str:
    return "".join(char for char in name if char not in " \t\n_-:*")
