"""Generated pages, each with actions to do on it and a label for the last."""

import random
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any, TypeVar

_HERE = Path(__file__).parent
LINES = tomllib.loads((_HERE / "lines.toml").read_text())
_TEMPLATES = tomllib.loads((_HERE / "templates.toml").read_text())
_BUTTONS = ["Save", "Submit", "Send", "Apply", "Confirm", "OK", "Book", "Go"]
_BUSTERS = ["_=1718000000123", "ts=1718000456", "cb=83921", "utm_source=nav", "r=0.5521907", "v=1718000789"]
_GOALS = [
    "Find $item",
    "Show $choice $things",
    "Set $field to $value and save",
    "Open $label",
    "Look for $things with $field $value",
    "What does the site say about $item?",
]
_LAYOUTS = [
    "<header><a href=/>Home</a> {0}</header><main>{body}</main><aside>{1}</aside>",
    "<div>{0}</div><div><a href=/>Home</a> <a href=/x>About</a></div><div>{body}</div><hr><div>{1}</div>",
    "<nav><a href=/>Home</a></nav><main>{0}{body}</main><footer>{1}<p>All rights reserved</p></footer>",
    "<aside>{0}</aside><section>{body}<p>Questions? Ask us.</p></section><div>{1}</div>",
]
# Noise moves on with each action, as it would with the time that an action takes.
_SCRIPT = """<script>
const put = (html) => { out.innerHTML = html }, add = (html) => { out.innerHTML += html };
const flip = (control) => { out.hidden = !out.hidden; if (control) control.ariaExpanded = !out.hidden };
const float = (text) => document.body.insertAdjacentHTML("beforeend",
  `<div style="position:fixed;right:0;bottom:0;background:#eee">${text}</div>`);
function tick() {
  const turn = sessionStorage.turn = Number(sessionStorage.turn ?? 0) + 1;
  for (const noise of document.querySelectorAll(".noise"))
    [...noise.children].forEach((each, at, all) => { each.hidden = at !== turn % all.length });
}
addEventListener("click", tick); addEventListener("input", tick); tick();
</script>"""

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Case:
    template: str
    label: int
    goal: str
    home: str
    first_page: str
    next_page: str | None
    status: int
    steps: list[tuple[str, str, str]]
    """Verb, the control's name, and the value to type or select."""


def side(items: Sequence[_Item], is_test: bool, every: int = 4) -> list[_Item]:
    return [item for at, item in enumerate(items) if (at % every == every - 1) == is_test]


def lines(kind: str, is_test: bool) -> dict[str, list[str]]:
    return {name: side(text.split(" ; "), is_test) for name, text in LINES[kind].items()}


def draw_cases(is_test: bool, repeats: int) -> Iterator[Case]:
    draw = random.Random(int(is_test))
    for turn in range(repeats):
        for label, name in enumerate(("stall", "progress")):
            for template in side(_TEMPLATES[name], is_test, every=3):
                yield _case(template, label, f"/{template['name']}-{turn}", draw, is_test)


def _case(template: dict[str, Any], label: int, home: str, draw: random.Random, is_test: bool) -> Case:
    slots = _slots(draw, is_test) | {"home": home}
    layout, noises = draw.choice(_LAYOUTS), [_noise(draw, is_test) for _ in range(2)]

    def fill(text: str) -> str:
        return Template(text).substitute(slots)

    def page(body: str) -> str:
        title = body.partition("<h1>")[2].partition("</h1>")[0]
        return f"<!doctype html><title>{title}</title>{layout.format(*noises, body=body)}{_SCRIPT}"

    steps = [step.split(" ", 1) for step in template["steps"]]
    return Case(
        template["name"],
        label,
        fill(template.get("goal") or draw.choice(_GOALS)),
        home,
        page(fill(f"<h1>$things</h1>{template['html']}")),
        page(fill(template["next"])) if "next" in template else None,
        template.get("status", 200),
        [(verb, fill(name), slots["value" if verb == "type" else "choice"]) for verb, name in steps],
    )


def _slots(draw: random.Random, is_test: bool) -> dict[str, str]:
    slots = {}
    for kind in ("trouble", "chatter", "success", "ordinary"):
        for name, texts in lines(kind, is_test).items():
            first, second = (text.replace("'", "’") for text in draw.sample(texts, 2))
            number = draw.randint(1, 40)
            slots[name] = first.replace("{n}", str(number))
            slots[f"{name}2"] = first.replace("{n}", str(number + 1)) if "{n}" in first else second
    things, entry, facet, values, names = draw.choice(side(LINES["topics"]["all"], is_test)).split(" | ")
    choices, items = values.split(", "), draw.sample(names.split(", "), 6)
    outer, inner = draw.choice(
        [
            ("<ul>{}</ul>", "<li><a href=/i>{}</a></li>"),
            ("<table>{}</table>", "<tr><td>{}<td>{}</tr>"),
            ("<div>{}</div>", "<article><h3>{}</h3><p>${}</p></article>"),
        ]
    )

    def listed(shown: Sequence[str]) -> str:
        return outer.format("".join(inner.format(item, 3 * len(item)) for item in shown))

    labels = [text for text in lines("ordinary", is_test)["label"] if text not in slots.values()]
    prose = lines("ordinary", is_test)["prose"]
    return slots | {
        "things": things.capitalize(),
        "field": entry.split(", ")[0],
        "value": entry.split(", ")[1],
        "facet": facet,
        "choice": draw.choice(choices),
        "choices": "".join(f"<option>{each}" for each in ["Any", *choices]),
        "options": "".join(f"<div role=option>{each}</div>" for each in items[:3]),
        "item": items[0],
        "rows": listed(items),
        "reversed": listed(items[::-1]),
        "few": listed(items[1:3]),
        "others": listed(items[3:]),
        "links": "".join(
            f"<div><a href=/l>{each}</a></div>" for each in draw.sample(labels, draw.randint(2, 5))
        ),
        "long": "".join(f"<p>{draw.choice(prose)} ({at})</p>" for at in range(draw.randint(20, 60))),
        "go": draw.choice(_BUTTONS),
        "buster": draw.choice(_BUSTERS),
    }


def _noise(draw: random.Random, is_test: bool) -> str:
    kind = draw.choice(["", "", "", "clock", "clock", "meter", "advert"])
    if not kind:
        return ""
    texts = lines("chatter", is_test)[kind]
    shape = draw.choice(texts)
    shown = (
        draw.sample(texts, 7) if kind == "advert" else [shape.replace("{n}", str(n)) for n in range(21, 28)]
    )
    return f"<div class=noise>{''.join(f'<p>{text}</p>' for text in shown)}</div>"
