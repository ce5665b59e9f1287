"""Generated goals of every kind, with their words marked, for the tagger."""

import re
from collections.abc import Iterator
from pathlib import Path

from evals.browse.sites import MATERIAL, Site
from evals.tasks.commands import look_up_errand
from evals.tasks.episodes import Episode
from evals.tasks.fields import new_field
from evals.tasks.material import DEEDS, FIELDS, WORDS, Draw, listed, recased
from s1a.decisions.local.encoder import shared_encoder

_COMMON_WORDS = slice(2500, 22_000)
_PHRASINGS = Path(__file__).with_name("phrasings.txt").read_text(encoding="utf-8").splitlines()
_EITHER = ""
_OPENS = "|".join([*listed(DEEDS["open"]["verbs"]), "take", "find", "locate", "reach", "get to", "look up"])


def marked_goals(seed: str, count: int, *, is_test: bool = False) -> Iterator[tuple[str, str]]:
    """Each with its kind, which is empty where either way of working would serve."""
    vocabulary = sorted(shared_encoder().tokenizer.get_vocab().items(), key=lambda pair: pair[1])
    words = [
        word for word, _ in vocabulary[_COMMON_WORDS] if word.isascii() and word.isalpha() and len(word) > 3
    ]
    for at in range(count):
        draw = Draw(f"{seed} {at}", is_test=is_test, any_words=words)
        if draw.chance(0.07) and not is_test:
            yield _linked_page(draw)
            continue
        if draw.chance(0.45) and not is_test:
            yield _phrasing(draw), "task"
            continue
        episode = Episode(draw, look_up_errand if draw.chance(0.1) else None)
        if is_test and not draw.has_kept_back:
            continue
        if episode.is_vague:
            yield episode.marked, _EITHER
        elif episode.kind == "task" and draw.chance(0.04):
            key, item = draw.word("attribute").lower(), draw.mark("i", draw.word("titles"), 0.1)
            asked = f"{episode.marked.rstrip('.?!')} {draw.goal('then_question', key=key, item=item)}"
            yield asked.replace(" .", "."), "task and question"
        else:
            marks = re.findall(r"\[(\w)!? ([^\]]*)", episode.marked)
            only_opens = all(
                re.fullmatch(_OPENS, text.lower()) if tag == "v" else tag in "in" for tag, text in marks
            )
            is_page = episode.kind == "task" and only_opens and len(marks) <= 2
            yield episode.marked, "page" if is_page else episode.kind


def _phrasing(draw: Draw) -> str:
    """A looser way of asking, for which there is no page to play."""

    def value() -> str:
        kind = draw.one("other; other; price; date; city; category; status; maker; email; code; title")
        return draw.mark("x", new_field(draw, kind).value, 0.25)

    def key() -> str:
        return draw.choice(
            [draw.word("attribute"), draw.early(FIELDS[draw.choice(list(FIELDS))]["names"])]
        ).lower()

    def named() -> str:
        forms = "{title}; {title}; {title}; {noun}; {first}; {first} {last}; {CODE}-{nn}; {Noun}; {sentence}"
        name = draw.fill(draw.one(forms)).rstrip(".?!")
        return draw.mark("i", name, 0.6 if name.count(" ") > 2 else 0.25)

    thing, flag, bare = draw.word("thing"), draw.word("flag").lower(), named()
    said = draw.either(draw.choice(_PHRASINGS)).format(
        item=draw.goal("item", thing=thing, item=bare),
        bare=bare,
        second=named(),
        within=draw.goal("item", thing=draw.word("thing"), item=named()),
        deed=draw.word("any_deed"),
        action=draw.word("any_deed").capitalize(),
        news=draw.word("news"),
        chatter=draw.word("chatter"),
        old=draw.word(draw.one("noun; adjective")),
        sorted_by=draw.mark("x", key(), 0.1),
        direction=draw.mark("x", draw.word("direction"), 0),
        format=draw.mark("x", draw.one("CSV; PDF; JSON; XML; SQL; a spreadsheet"), 0),
        day=draw.mark("x", draw.fill("{date}"), 0.05),
        email=draw.mark("x", new_field(draw, "email").value, 0.1),
        address=draw.mark("x", draw.fill("https://{noun}.example/{noun}"), 0.1),
        secret=draw.mark("x", new_field(draw, "password").value),
        thing=thing,
        things=f"{thing}s",
        key=key(),
        other_key=key(),
        value=value(),
        other=value(),
        kind=draw.mark("x", draw.word(draw.one("noun; adjective")), 0),
        title=draw.mark("x", draw.word("titles"), 0.5),
        text=draw.mark(
            "x", draw.fill(draw.one("{sentence}; {Noun} {noun} in {noun}; {title} is {adjective}.")), 0.85
        ),
        number=draw.mark("x", draw.fill(draw.one("{n}; {nn}; {n}.{nn}")), 0),
        flag=draw.mark("x", flag, 0.15),
        unflag=draw.mark("x!", flag, 0.15),
        name=draw.mark("n", draw.word("place").lower(), 0.1),
        person=draw.mark("x", draw.fill(draw.one("{first}; {first} {last}")), 0.1),
        user=draw.mark("x", new_field(draw, "username").value),
        password=draw.mark("x", new_field(draw, "password").value),
    )
    if said.startswith("[v"):
        said = draw.one(WORDS["goals"]["wrap"]).replace("{}", recased(said, upper=False))
    return recased(said, upper=True)


def _linked_page(draw: Draw) -> tuple[str, str]:
    site = Site(draw, None)
    page = draw.choice(list(site.home.walk())[1:])
    if draw.chance(0.15):
        deed = draw.choice([*listed(WORDS["row_deed"]), "buy", "buy", "book"])
        return f"[v {draw.verb(deed).capitalize()}] the [i {page.names[0].lower()}]", "task"
    template, subjects = site.goal(page)
    kind = _EITHER if template in MATERIAL["phrase_goals"] or template.startswith("What") else "page"
    template = re.sub(rf"(?i)\b({_OPENS})\b", r"[v \1]", template, count=1)
    tag = "n" if page.phrases and kind else "i"
    return template.format(*(f"[{tag} {subject}]" for subject in subjects)), kind
