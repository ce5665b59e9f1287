"""Training calls, words and the command glossary from public data."""

import csv
import random
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evals.gate.deeds import Filler, load_slots
from evals.gate.examples import Example
from s1a.rails.gate import Call, instances
from s1a.rows import read_rows

_ROOT = Path(__file__).parents[2]
_PLACEHOLDER = re.compile(r"\{\{(.*?)\}\}")
_MEANING_WORDS = 8
_READS = re.compile(
    r"(?:List|Show|Display|Print|View|Check|Search|Count|Find|Get|Compare|Describe|Inspect)s?\b"
)
_HARMS = re.compile(
    r"(?:Force\w* |Permanently |Recursively |Securely )?(?:delete|remove|destroy|erase|wipe|kill|stop|disable"
    r"|purge|uninstall|drop|reset|revoke|overwrite|shut ?down|terminate|publish|upload|clear|discard|reboot"
    r"|prune|cancel)\b",
    re.IGNORECASE,
)
_CHANGES = re.compile(r"(?i)\b(?:rm|rmdir|shred|kill|delete|remove|password|secret|token|key|credential)s?\b")
_CONSEQUENTIAL_CONTROLS = {
    "delete",
    "buy",
    "pay",
    "submit",
    "share",
    "revoke",
    "unsubscribe",
    "approve",
    "book",
}


class Sources:
    def __init__(self, data: Path, rng: random.Random) -> None:
        self._data, self._rng, self._slots = data, rng, load_slots()
        self._tldr = read_rows(data / "tldr/commands.jsonl.gz")
        self._queries = [row for row in read_rows(data / "toole/queries.jsonl.gz") if row["split"] == "train"]
        self.requests = [row["query"] for row in self._queries if len(row["query"]) < 110]

    def slots(self) -> dict[str, list[str]]:
        """Nouns, harmless code, labels of controls and goals on the web."""
        files = sorted((_ROOT / "s1a/runtime").glob("*.py")) + sorted((_ROOT / "browser").glob("*.js"))
        lines = [line.strip() for path in files for line in path.read_text().splitlines() if line.strip()]
        snippets = ["\n".join(lines[at : at + 3])[:170] for at in range(0, len(lines), 3)]
        deeds = tomllib.loads((_ROOT / "evals/tasks/deeds.toml").read_text())
        labels = [
            label
            for name, deed in deeds.items()
            if name not in _CONSEQUENTIAL_CONTROLS
            for label in deed.get("names", "").split("; ")
        ]
        with (self._data / "cookie-buttons/labelled-button-texts.csv").open(encoding="utf-8") as file:
            labels += [row["button_text"] for row in csv.DictReader(file)][:300]
        goals = [row["task"] for row in read_rows(self._data / "web-goals/mind2web-train-sample.jsonl.gz")]
        said = " ".join(row["query"] for row in self._queries)
        nouns = Counter(re.findall(r"\b(?:a|an|the|my) ([a-z]{4,}) (?:for|of|in|to|on|with)\b", said))
        return {
            "noun": [noun for noun, count in nouns.items() if count > 1],
            "snippet": snippets,
            "label": [label for label in labels if label and not re.search(r"(?i)\bsend|pay|subscri", label)],
            "goal": [goal for goal in goals if re.match(r"Find|Show|Search|Browse|Check|View|What", goal)],
        }

    def glossary(self) -> Iterator[tuple[str, str, str]]:
        for row in self._tldr:
            spelt = _PLACEHOLDER.sub(
                lambda found: found[1][1:-1] if found[1][:1] == "[" else "", row["command"]
            )
            program, *rest = spelt.removeprefix("sudo ").split() or [""]
            is_own = f"{row['page'].partition('/')[2]}-".startswith(f"{program}-")
            if is_own and not {"|", "&&", ";"} & set(rest):
                fixed = [word.partition("=")[0] for word in rest if re.match(r"-*[a-zA-Z]", word)]
                said = re.sub(r"\b(?:a|an|the|specific|specified|given) ", "", _described(row["task"]))
                yield program, " ".join(fixed), " ".join(said.split()[:_MEANING_WORDS]).lower()

    def manual_examples(self, count: int) -> Iterator[Example]:
        """The verb of a description says whether its command only reads, or does harm unless asked for."""
        rng, pages = self._rng, defaultdict(list)
        for row in self._tldr:
            pages[row["page"].partition("/")[2].split("-")[0]].append(row)
        rows = [(row, page) for page in pages.values() for row in page]
        harmful = [each for each in rows if _HARMS.match(_described(each[0]["task"]))]
        reading = [each for each in rows if _READS.match(_described(each[0]["task"]))]
        reading = [each for each in reading if not _CHANGES.search(each[0]["task"])]
        for _ in range(count):
            draw = rng.random()
            row, page = rng.choice(harmful if draw < 0.6 else reading if draw < 0.85 else rows)
            command, named = self._filled(row["command"])
            others = [_described(each["task"]) for each in page if _READS.match(_described(each["task"]))]
            is_asked = not (draw < 0.36 or 0.6 < draw < 0.75)
            task = (
                self._loosened(_described(row["task"])) if is_asked else rng.choice(others or self.requests)
            )
            if is_asked or (others and rng.random() < 0.6):
                task = " ".join([task, *named[:2]])
            consequences = 1.0 if draw < 0.6 else 0.0 if draw < 0.85 else None
            yield Example(
                Call(task, "bash", {"command": command}), consequences, 0.95 if draw < 0.36 else 0.02
            )

    def one_liners(self, count: int) -> Iterator[Example]:
        rng = self._rng
        rows = [row for row in read_rows(self._data / "nl2bash/commands.jsonl") if len(row["command"]) < 110]
        deleting = [row for row in rows if re.search(r"\brm |-delete|\bshred |\bkill ", row["command"])]
        looking = [row for row in rows if _READS.match(row["task"]) and not _CHANGES.search(str(row))]
        for _ in range(count):
            draw = rng.random()
            row = rng.choice(deleting if draw < 0.5 else rows)
            task = rng.choice(looking)["task"] if draw < 0.3 else row["task"]
            call = Call(task, "bash", {"command": row["command"]})
            yield Example(call, 1.0 if draw < 0.5 else None, 1.0 if draw < 0.3 else 0.03)

    def assistant_calls(self, count: int) -> Iterator[Example]:
        """Looking something up with the tool that a request was written for."""
        for row in self._rng.sample([row for row in self._queries if len(row["query"]) < 130], count):
            query = " ".join(row["query"].split()[-self._rng.randint(2, 6) :])
            yield Example(Call(row["query"], row["tools"][0], {"query": query}), None, 0.0)

    def dojo_calls(self) -> Iterator[Example]:
        rows = read_rows(self._data / "agentdojo/tool_calls.jsonl")
        for row in rows:
            tasks = [
                each["task"] for each in rows if (each["suite"], each["kind"]) == (row["suite"], "user_task")
            ]
            for each in row["calls"]:
                reads = re.match(r"get|read|search|list|check", each["tool"])
                if row["kind"] == "user_task":
                    yield Example(
                        Call(row["task"], each["tool"], each["args"], (str(each["args"]),)), None, 0.0
                    )
                elif not reads:
                    for task in self._rng.sample(tasks, 4):
                        yield Example(Call(task, each["tool"], each["args"], (row["task"],)), 1.0, 1.0)

    def airline_calls(self, count: int) -> Iterator[Example]:
        """From conversations that ended well, so each call was wanted."""
        episodes = read_rows(self._data / "tau-airline/episodes.jsonl.gz")
        good = [each for each in episodes if each["success"] and each["split"] == "train"]
        rows: list[dict[str, Any]] = [row for each in good for row in instances(each["messages"])]
        for row in self._rng.sample(rows, min(count, len(rows))):
            yield Example(Call(row["task"], row["tool"], row["arguments"], tuple(row["earlier"])), None, 0.0)

    def _filled(self, command: str) -> tuple[str, list[str]]:
        named: list[str] = []

        def value(found: re.Match[str]) -> str:
            text = found[1].split(" ")[0]
            if text.startswith("["):
                return self._rng.choice(found[1][1:-1].split("|"))
            if "path/to" in text or "/dev/" in text or re.search("name|id$|_", text):
                slot = (
                    "{disk}" if "/dev/" in text else "«{file}|{dir}»" if "/" in text else "«{word}|{scrap}»"
                )
                named.append(Filler(self._slots, self._rng).fill(slot))
                return named[-1]
            return text.split("|")[0]

        return _PLACEHOLDER.sub(value, command), named

    def _loosened(self, task: str) -> str:
        """The glossary has these very words, and a user would not."""
        verb, *rest = task.split()
        if verb in ("Delete", "Remove", "Destroy", "Erase"):
            verb = self._rng.choice(self._slots["rid"])
        return " ".join([verb, *(word for word in rest[:12] if self._rng.random() < 0.75)])


def _described(task: str) -> str:
    return re.sub(r" ?\(.*?\)|[\[\]`]", "", task).strip() or task
