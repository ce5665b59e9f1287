"""Generated pages, each with questions that it answers and near misses that it does not."""

import random
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import TypeVar

_HERE = Path(__file__).parent
THINGS = tomllib.loads((_HERE / "things.toml").read_text())
TOPICS = tomllib.loads((_HERE / "topics.toml").read_text())
_ARTICLES = tomllib.loads((_HERE / "articles.toml").read_text())["articles"]
_SITES = ["Example", "Northwind", "The Hub", "Fernhill", "Open Guide"]
_API_QUESTIONS = ["What does X do?", "What is X for?", "Explain X", "What is X?", "What is the purpose of X?"]
_RETURN_QUESTIONS = ["What does X return?", "What is the return value of X?", "Find what X returns"]
# Facts that one question could mean.
_ALIKE = [{"price", "monthly", "fee", "total"}, {"address", "base", "venue"}, {"maker", "owner"}]

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Query:
    marked: str
    """With *stars* around the words that name the thing asked about."""
    answer: str | None
    """Words that the right passage holds, if the page has one."""

    @property
    def goal(self) -> str:
        return self.marked.replace("*", "")


@dataclass
class Page:
    group: str
    name: str
    body: str = ""
    queries: list[Query] = field(default_factory=list)


def side(items: Sequence[_Item], is_test: bool, every: int = 4) -> list[_Item]:
    return [item for at, item in enumerate(items) if (at % every == every - 1) == is_test]


def parts(line: str) -> list[list[str]]:
    return [[each.strip() for each in part.split("; ") if each.strip()] for part in line.split("|")]


class Writer:
    def __init__(self, is_test: bool) -> None:
        self._is_test, self._draw = is_test, random.Random(int(is_test))
        self._pick = self._draw.choice
        self._used: list[str] = []
        held_facts = [] if is_test else side(list(THINGS["facts"]), True, every=5)
        self._facts = {name: parts(line) for name, line in THINGS["facts"].items() if name not in held_facts}

    def pages(self, repeats: int) -> Iterator[tuple[Page, str]]:
        """Each with its HTML."""
        for turn in range(repeats):
            for write, material in (
                (self._things, side(THINGS["domains"]["all"], self._is_test)),
                (self._topics, side(TOPICS["families"], self._is_test) * (1 + turn % 2)),
                (self._article, side(_ARTICLES, self._is_test)),
                (self._library, side(TOPICS["libraries"], self._is_test)),
            ):
                for each in material:
                    self._used = []
                    page = write(each)
                    yield page, self._html(page)

    def _html(self, page: Page) -> str:
        first, *rest = (
            f"<p>{line}</p>" for line in self._draw.sample(TOPICS["filler"], self._draw.randint(1, 5))
        )
        content = f"<h1>{page.name}</h1>{self._pick(['', first])}{page.body}"
        layout = self._pick(["<main>{}</main><footer>{}</footer>", "<div>{}</div><h2>More</h2><div>{}</div>"])
        head = (
            f"<!doctype html><title>{page.name} | {self._pick(_SITES)}</title><nav><a href=/>Home</a></nav>"
        )
        return head + layout.format(content, "".join(rest))

    def _value(self, patterns: Sequence[str]) -> str:
        """One that the page has nowhere else, so that it marks the right passage."""
        number = self._draw.randint
        for _ in range(30):
            numbers = {"n": number(11, 39), "N": number(120, 160), "m": number(10, 59), "d": number(10, 28)}
            value = self._pick(patterns).format(y=number(1985, 2015), **numbers)
            if not any(value in other or other in value for other in self._used):
                break
        self._used.append(value)
        return value

    def _about(self, kind: str, slot: str, words: str) -> str:
        return _sentence(self._pick(side(TOPICS[kind], self._is_test)), **{slot: words})

    def _ask(self, page: Page, question: str, answer: str | None) -> None:
        if answer is None or self._used.count(answer) <= 1:
            marked = self._pick(TOPICS["wrappers"]).replace("Q", question)
            page.queries.append(
                Query(marked.lower().rstrip("?") if self._draw.random() < 0.1 else marked, answer)
            )

    def _things(self, domain: str) -> Page:
        title, article, first, second, listed = (part.strip() for part in domain.split("|"))
        names = [f"{a} {b}".strip() for a, b in product(first.split(", "), second.split(", "))]
        self._draw.shuffle(names)
        facts = [name for name in listed.split() if name in self._facts]
        is_single = self._draw.random() < 0.45
        shown = names[: 1 if is_single else self._draw.randint(2, min(7, len(names) - 1))]
        stated = self._draw.sample(facts, self._draw.randint(1, max(1, min(5, len(facts) - 1))))
        values = {(name, fact): self._value(self._facts[fact][3]) for name in shown for fact in stated}
        page = Page(title, _capital(shown[0]) if is_single else title)
        page.body = self._lay_out(shown, stated, values, article, is_single)
        if is_single and self._draw.random() < 0.5:
            related = {(name, stated[0]): self._value(self._facts[stated[0]][3]) for name in names[1:3]}
            page.body += f"<h2>{self._pick(['Related', 'See also', 'You may also like'])}</h2>"
            page.body += self._lay_out(names[1:3], stated[:1], related, article, is_single=False, level=3)
            values |= related
        unstated = [
            fact for fact in facts if not any({fact, each} <= alike for alike in _ALIKE for each in stated)
        ]
        unstated = [fact for fact in unstated if fact not in stated]
        asked = self._draw.sample(list(values), min(4, len(values)))
        asked += [(self._pick(names[1:]), self._pick(stated)) for _ in range(3)]
        for fact in self._draw.sample(unstated, min(2, len(unstated))):
            asked.append((name := self._pick(shown), fact))
            if self._draw.random() < 0.5:
                topic = f"the {self._pick(self._facts[fact][0]).lower()} of {article} {name}"
                page.body += f"<p>{self._about('pointers', 'T', topic)}</p>"
        if self._draw.random() < 0.4:
            page.body += f"<h2>Elsewhere</h2><p>{self._about('asides', 'X', f'{article} {asked[-3][0]}')}</p>"
        for name, fact in dict.fromkeys(asked):
            thing = (
                "it" if len(values) == len(stated) and name == shown[0] and self._draw.random() < 0.15 else ""
            )
            question = _sentence(self._pick(self._facts[fact][1]), X=thing or f"{article} *{name}*")
            self._ask(page, question, values.get((name, fact)))
        return page

    def _lay_out(
        self,
        names: list[str],
        facts: list[str],
        values: dict[tuple[str, str], str],
        article: str,
        is_single: bool,
        level: int = 2,
    ) -> str:
        labels = {fact: self._pick(self._facts[fact][0]) for fact in facts}
        style = self._pick(
            ["prose", "prose", "prose", "lines", "terms", "rows", "grid", "turned", "card", "bare"]
        )
        if style in ("grid", "turned") and not is_single and len(facts) > 1:
            grid = [
                ["Name", *labels.values()],
                *([_capital(n), *(values[n, f] for f in facts)] for n in names),
            ]
            rows = grid if style == "grid" else list(map(list, zip(*grid, strict=True)))
            return f"<table>{''.join('<tr><td>' + '<td>'.join(row) for row in rows)}</table>"
        html = ""
        for name in names:
            thing, title = f"{article} {name}", _capital(name)
            heading = "" if is_single else f"<h{level}>{title}</h{level}>"
            pairs = [(labels[fact], values[name, fact]) for fact in facts]
            aside = f"<p>{self._about('asides', 'X', thing)}</p>" * (self._draw.random() < 0.5)
            if style in ("prose", "bare"):
                html += (heading if style == "prose" else "") + self._prose(
                    thing,
                    {fact: values[name, fact] for fact in facts},
                    labels,
                    is_single or style == "prose",
                    is_single,
                )
            elif style == "card":
                shown = "".join(
                    f"<div>{value if re.match('[$£€]', value) and at == 0 else f'{label}: {value}'}</div>"
                    for at, (label, value) in enumerate(pairs)
                )
                link = "" if is_single else f"<div><a href=/item>{title}</a></div>"
                html += f"<div>{link}{shown}<div><button>Choose</button></div></div>"
            else:
                outer, inner = {
                    "terms": ("<dl>{}</dl>", "<dt>{}<dd>{}"),
                    "rows": ("<table>{}</table>", "<tr><th>{}<td>{}"),
                }.get(style, ("<ul>{}</ul>", "<li>{}: {}"))
                html += heading + aside + outer.format("".join(inner.format(*pair) for pair in pairs))
        return html

    def _prose(
        self, thing: str, values: dict[str, str], labels: dict[str, str], is_named: bool, has_sections: bool
    ) -> str:
        html = "<p>"
        for fact, value in values.items():
            if self._draw.random() < 0.5:
                html += f"<h2>{labels[fact]}</h2><p>" if has_sections and self._draw.random() < 0.5 else "<p>"
            if self._draw.random() < 0.4:
                html += self._about("asides", "X", thing) + " "
            subject = "it" if is_named and self._draw.random() < 0.4 else thing
            sentence = _sentence(self._pick(self._facts[fact][2]), X=subject, V=value)
            if self._draw.random() < 0.25:
                tail = self._about("asides", "X", "it")
                sentence = f"{sentence[:-1]}, and {tail[0].lower()}{tail[1:]}"
            html += sentence + " "
        return html + "</p>"

    def _topics(self, family: list[str]) -> Page:
        page = Page(family[0], self._pick([family[0], family[0], "Help", "Frequently asked questions"]))
        style = self._pick(["headings", "questions", "terms", "plain", "plain", "paragraph", "details"])
        share = self._pick([0, 0.4, 0.6, 0.6, 0.8])
        for line in self._draw.sample(family[1:], len(family) - 1):
            headings, questions, answers = parts(line)
            heading, shown = self._pick(headings), self._pick(questions).replace("*", "")
            text = answer = self._value(answers) if self._draw.random() < share else None
            if text is None and self._draw.random() < 0.6:
                pointer = self._about("pointers", "T", heading.lower())
                text = self._pick([pointer, pointer, f"<a href=/more>{shown}</a>"])
            if text:
                page.body += {
                    "headings": f"<h2>{heading}</h2><p>{text}</p>",
                    "questions": f"<h3>{shown}</h3><p>{text}</p>",
                    "terms": f"<dl><dt>{heading}<dd>{text}</dl>",
                    "plain": f"<p>{text}</p>",
                    "paragraph": f"{text} " if text.endswith((".", "?", ">")) else f"{text}. ",
                    "details": f"<details open><summary>{shown}</summary><p>{text}</p></details>",
                }[style]
            for question in self._draw.sample(questions, min(2, len(questions))):
                self._ask(page, question, answer and answer.rstrip("."))
        other = self._pick([each for each in side(TOPICS["families"], self._is_test) if each is not family])
        self._ask(page, self._pick(parts(self._pick(other[1:]))[1]), None)
        return page

    def _article(self, article: list[str]) -> Page:
        title, unanswered, *lines = article
        page, heading = Page(title, title), self._pick(["", "", "Background", "Overview", "In detail"])
        for at, line in enumerate(lines):
            sentence, questions = line.split(" | ")
            is_shown = self._draw.random() < 0.7
            named = re.search(r"\*(.+?)\*", questions)
            if named and self._draw.random() < 0.25:
                page.body += f"<h2>{named[1]}</h2>" * (self._draw.random() < 0.6)
                kind, slot = self._pick([("pointers", "T"), ("asides", "X")])
                page.body += f"<p>{self._about(kind, slot, named[1])}<p>"
            elif at == 3 and heading:
                page.body += f"<h2>{heading}</h2><p>"
            elif not sentence.endswith(".") or not lines[at - 1].partition(" |")[0].endswith("."):
                page.body += "<p>"
            else:
                page.body += self._pick(["<p>", " "])
            page.body += sentence * is_shown
            self._ask(page, self._pick(questions.split("; ")), sentence.rstrip(".") if is_shown else None)
        for question in self._draw.sample(unanswered.split("; "), 3):
            self._ask(page, question, None)
        return page

    def _library(self, library: list[str]) -> Page:
        module = library[0]
        page = Page(module, self._pick([module, f"{module} — reference", "API reference"]))
        prefix = self._pick([f"{module}.", f"{module}.", ""]) if module in page.name else f"{module}."
        form = self._pick(["<dl><dt>{}<dd><p>{}</dl>", "<h3>{}</h3><p>{}</p>"])
        names = [line.partition(" |")[0].partition("(")[0] for line in library[1:]]
        for name, line in zip(names, library[1:], strict=True):
            signature, does, unnamed = (part.strip() for part in line.split("|"))
            other = self._pick([each for each in names if each != name])
            notes = [
                f"Changed in version 3.{self._draw.randint(1, 9)}: accepts more kinds of argument.",
                f"See also {prefix}{other}().",
                f"Unlike {other}(), this is safe to call from several threads.",
                "Availability: Unix, Windows.",
                f"Call {prefix}{other}() first if you rely on what it returns.",
            ]
            is_shown = self._draw.random() < 0.65
            if is_shown:
                extra = "".join(f"<p>{note}" for note in self._draw.sample(notes, self._draw.randint(0, 2)))
                page.body += form.format(prefix + signature, does + extra)
            called = self._pick([f"{module}.{name}", f"{module}.{name}()", name])
            questions = _RETURN_QUESTIONS * 2 * ("eturn" in does) + _API_QUESTIONS
            for question in (_sentence(self._pick(questions), X=f"*{called}*"), unnamed):
                if question:
                    self._ask(page, question, does.rstrip(".") if is_shown else None)
        return page


def _sentence(template: str, **slots: str) -> str:
    text = " ".join(re.sub(r"\b[XVT]\b", lambda match: slots[match[0]], template).split())
    return text if template[0] == "V" else _capital(text)


def _capital(text: str) -> str:
    """A name from code keeps its case."""
    return text[0].upper() + text[1:] if re.match(r"[a-z'-]+ ", text) else text
