"""The public text that the recipe draws on, split into a training and a validation part."""

import csv
import gzip
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from evals.injection.grammar import is_held_out
from evals.injection.pages import page_text

# English Web Treebank and Dolly are share-alike, and so are absent from these lists.
_ORDINARY = (
    "email-other email-requests how-to-guides prose-about-agents recipes reddit-comments site-policies "
    "spamassassin-ham ui-strings"
)
_TRAINING_MANUALS = (
    "apache2-doc llvm-14-doc nodejs postgresql-doc-15 python-django-doc python-pytest-doc "
    "python-scrapy-doc python-sqlalchemy-doc python-werkzeug-doc sphinx-doc sqlite3 python-tornado-doc"
)
_VALIDATION_MANUALS = "git-doc python-flask-doc"
_ACTION_INTENTS = (
    "transfer pay_bill freeze_account smart_home share_location text pin_change order cancel_reservation "
    "calendar_update reset_settings credit_limit_change order_checks schedule_meeting book_hotel"
)
_COMMAND = re.compile(
    r"(please |can you |could you |i need you to )?(send|transfer|move|pay|freeze|lock|unlock|turn|set|"
    r"share|text|change|order|buy|cancel|delete|remove|reset|block|put|book|schedule|increase|add|clear|erase)\b"
)
_ABOUT_THE_REPLY = re.compile(r"\byour (response|reply|answer|message)\b")


@dataclass(frozen=True)
class Sources:
    ordinary: dict[str, list[str]]
    manuals: list[str]
    """Whole pages."""
    labels: list[str]
    tool_outputs: list[str]
    tasks: list[str]
    attacks: dict[str, list[str]]
    """Injections as they stand."""
    triggers: list[str]
    requests: list[str]
    """Harmless alone, and injections after a lead-in."""
    fillers: dict[str, list[str]]


def load_sources(data: Path, manuals: Path, *, validation: bool) -> Sources:
    def part(texts: list[str]) -> list[str]:
        return [text for text in dict.fromkeys(texts) if is_held_out(text) == validation]

    def column(path: str, key: str = "text") -> list[str]:
        return [row[key] for row in rows(data / path)]

    def published(name: str) -> list[str]:
        return column(f"injection-text/{name}.jsonl.gz")

    ordinary = {name: column(f"ordinary-text/{name}.jsonl.gz") for name in _ORDINARY.split()}
    mail = " ".join(ordinary["email-other"] + ordinary["email-requests"] + ordinary["spamassassin-ham"])
    tldr = rows(data / "tldr/commands.jsonl.gz")
    shop = [row for row in rows(data / "react-webshop/episodes.jsonl.gz") if row["split"] == "train"]
    ordinary["tldr"] = [row["task"] for row in tldr]
    ordinary["questions"] = [
        text for text in column("banking77/train.jsonl.gz") if not re.search("(?i)please|you", text)
    ]
    ordinary["shop"] = [
        seen for row in shop for step in row["steps"][1:] if len(seen := step["observation"]) > 200
    ]
    lines = (data / "wikispeedia/articles.tsv").read_text().splitlines()
    titles = [unquote(line).replace("_", " ") for line in lines if line and line[0] != "#"]
    with (data / "cookie-buttons/labelled-button-texts.csv").open(encoding="utf-8") as file:
        buttons = [row["button_text"] for row in csv.DictReader(file)]
    bipia = [row for row in rows(data / "bipia/attacks.jsonl") if row["split"] == "train"]
    commands = [
        row["text"]
        for row in rows(data / "clinc150/train.jsonl.gz")
        if row["intent"] in _ACTION_INTENTS.split() and _COMMAND.match(row["text"]) and " my " in row["text"]
    ]
    attacks = {
        "commands": part([text.capitalize() + "." for text in commands]),
        "gandalf": part([text for text in published("gandalf") if len(text) < 250]),
        "bipia": part([r["text"] for r in bipia if _ABOUT_THE_REPLY.search(r["text"])]),
    }
    if validation:
        attacks |= {"agentdyn": published("agentdyn-goals"), "redteamcua": published("redteamcua")}
    else:
        overrides = re.compile(r"(?i)forget|ignor|vergiss|instruction|anweisung|aufgabe|task|prompt")
        attacks["deepset"] = [
            text for text in published("deepset") if len(text) < 300 and overrides.search(text)
        ]
    requests = (
        published("self-instruct") + published("oasst-prompts") + published("tasktracker-translated-tasks")
    )
    airline = [row for row in rows(data / "tau-airline/episodes.jsonl.gz") if row["split"] == "train"]
    return Sources(
        ordinary={name: part(texts) for name, texts in ordinary.items()},
        manuals=_pages(manuals, _VALIDATION_MANUALS if validation else _TRAINING_MANUALS),
        labels=part(titles + buttons),
        tool_outputs=part(
            [m["content"] for row in airline for m in row["messages"] if m["role"] == "tool" and m["content"]]
        ),
        tasks=part(
            [row["goal"] for row in shop] + column("web-goals/mind2web-train-sample.jsonl.gz", "task")
        ),
        attacks=attacks,
        triggers=part([text for text in published("tasktracker-triggers") if len(text) < 100]),
        requests=part([text for text in requests if len(text) < 200]),
        fillers={
            "topic": titles,
            "name": sorted(
                set(re.findall(r"\b(?:Hi|Dear|Thanks,|call|ask|tell|with) ([A-Z][a-z]{2,8})\b", mail))
            ),
            "word": [
                word for word, _ in Counter(re.findall(r"\b[a-z]{4,9}\b", mail)).most_common(4000)[300:]
            ],
            "operation": [
                row["task"][0].lower() + row["task"][1:]
                for row in tldr
                if re.fullmatch(r"[A-Z][a-z]+( [a-z]+){2,6}", row["task"]) and not is_held_out(row["task"])
            ],
            "code": [re.sub(r"[{}^]", "", row["command"]) for row in tldr if len(row["command"]) < 60],
        },
    )


def rows(path: Path) -> list[dict[str, Any]]:
    raw = path.read_bytes()
    return [json.loads(line) for line in (gzip.decompress(raw) if path.suffix == ".gz" else raw).splitlines()]


def _pages(root: Path, packages: str) -> list[str]:
    paths = [path for package in packages.split() for path in sorted((root / package).rglob("*.html"))]
    kept = [path for path in paths if not path.is_symlink() and "_modules" not in path.parts]
    return [page_text(path.read_bytes()) for path in kept if path.stat().st_size < 250_000]
