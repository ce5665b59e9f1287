"""Trains `popup-button`: python -m evals.popups.train_buttons DATA"""

import math
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

from evals.linear import fit_linear
from evals.phrases import read_phrases, read_senses, wordings
from evals.popups.buttons import (
    PUBLIC_LABEL,
    TEST_FOLDS,
    Button,
    load_buttons,
    load_translations,
    plain,
    unlike,
)
from s1a.decisions.local.browsing.popup_reader import button_wording
from s1a.decisions.local.browsing.senses import Senses
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import save_weights
from s1a.resources import resource_dir

Example: TypeAlias = tuple[dict[str, str], str, float]
"""A state, its label, and its weight, which grows with the number of sites that use the text."""

TEXTS = Path(__file__).parent / "texts"
_OWN_LISTS = {
    "decline": ("reject", "button"),
    "close icon": ("close", "icon"),
    "other icon": ("other", "icon"),
    "needed toggle": ("reject", "checkbox"),
    "refusing radio": ("reject", "radio"),
    "optional toggle": ("other", "checkbox"),
}
# These only sort public training rows into our finer classes.
_SAVES = re.compile(
    r"\bsave|speichern|enregistr|guardar|opslaan|zapisz|s[eé]lec[tc]i[oó]|selected|ausgewählt|auswahl|confirm.*pref|wybr|choices?\b"
)
_ALL = re.compile(r"\ball|\btou[st]|\btod[oa]|wszystk")
_CLOSES = re.compile(r"clos|dismiss|hide|schlie|ferme|masquer|cerrar|sluit|zamkn|закр|ausblend|^x$")


def examples(train: list[Button], held_out: list[Button], data: Path) -> list[Example]:
    extra = [
        ({"name": row["text"]}, "close" if row["key"].startswith("close") else row["label"])
        for row in load_translations(data)
        if row["label"] != "banner_text"
    ]
    for name, phrases in read_phrases(TEXTS / "buttons.txt").items():
        label, role = _OWN_LISTS.get(name, (name, "button"))
        for text in (text for phrase in phrases for text in wordings(phrase, 16 if name == "accept" else 10)):
            extra.append(
                ({"name": "", "icon": text} if role == "icon" else {"name": text, "role": role}, label)
            )
    # The public set files "Cancel", "Save" or "Maybe later" under other, as they say nothing of consent.
    ours = {plain(item["name"]): label for item, label in extra if item.get("role") == "button"}
    rows: list[Example] = []
    for button in train:
        label = ours.get(plain(button.text), "other") if button.label == "other" else button.label
        rows.append(({"name": button.text}, _finer(button.text, label), 1 + math.log(button.count) / 2))
    usable = unlike((item["name"] for item, _ in extra), (button.text for button in held_out))
    return rows + [
        (item, label, 1 if label == "accept" else 0.5) for item, label in extra if item["name"] in usable
    ]


def _finer(text: str, label: str) -> str:
    if label in ("accept", "acknowledge") and _SAVES.search(text) and not _ALL.search(text):
        return "save"
    return "close" if label == "acknowledge" and _CLOSES.search(text) else label


def fit(rows: list[Example], c: float = 10) -> dict[str, NDArray[Any]]:
    encoder, stems = shared_encoder(), read_senses(TEXTS / "senses.txt")
    senses = Senses(stems)
    encoder.embed([(item["name"][:200] or item.get("icon", "")).lower() for item, _, _ in rows])
    read = [button_wording(item, senses, encoder) for item, _, _ in rows]
    fine = [label for _, label, _ in rows]
    coarse = [PUBLIC_LABEL.get(label, label) for label in fine]
    counts = Counter(coarse)
    balance = [
        row[2] * (len(rows) / len(counts) / counts[label]) ** 0.7
        for row, label in zip(rows, coarse, strict=True)
    ]
    dismissals = [at for at, label in enumerate(coarse) if label == "acknowledge"]
    saves = ["yes" if label == "save" else "no" for label in fine]
    closes = ["yes" if fine[at] == "close" else "no" for at in dismissals]
    effect = fit_linear(read, coarse, "effect", c=c, weights=balance)
    # Cross-validation showed that the balance overshoots for the rarest class.
    effect["effect.bias"][effect["effect.classes"] == "acknowledge"] -= math.log(2)
    return (
        stems
        | effect
        | fit_linear(read, saves, "saves", c=3 * c, weights=[6 if each == "yes" else 1 for each in saves])
        | fit_linear([read[at] for at in dismissals], closes, "closes", c=3 * c)
    )


def main(data: Path) -> None:
    buttons = load_buttons(data)
    train = [button for button in buttons if button.fold not in TEST_FOLDS]
    test = [button for button in buttons if button.fold in TEST_FOLDS]
    save_weights(resource_dir("policies") / "popup-button/head.npz", fit(examples(train, test, data)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
