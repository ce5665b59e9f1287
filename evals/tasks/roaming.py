"""Generated errands on the way to a page: through the results of a search, or menus that use other words."""

from urllib.parse import quote_plus

from evals.browse.sites import MATERIAL
from evals.tasks.material import listed
from evals.tasks.site import Box, Element, Errand, Node, Script, Site, clicks, link, row


def result_errand(site: Site) -> Errand:
    draw = site.draw
    text = draw.fill(draw.one("{title}; {noun}; {noun}; {adjective} {noun}; {noun}_{noun}; {noun}.{noun}"))
    style, place = draw.one("ranked; ranked; sought; sought; two_step"), draw.choice([0, 0, 0, 0, 1, 2])
    titles = [one for one in draw.words("titles", 5, 8) if text.lower() not in one.lower()] + [
        "Index",
        "Notes",
        "Misc",
    ]
    wanted = (
        draw.fill(draw.one("X; X; {noun}.X; X — {sentence}")).replace("X", text)
        if style == "sought"
        else titles[place]
    )
    goal = draw.goal(
        style,
        bare=draw.mark("i", wanted if style == "two_step" else text),
        value=draw.mark(draw.one("x; i"), text),
        place=draw.one("first; first; top") if place == 0 else ("second", "third")[place - 1],
    )

    def play() -> Script:
        site.sought = text
        yield from _search(site, text)
        if style == "sought" and wanted == text and draw.chance(0.4):  # straight to the page
            _article(site, wanted)
            return
        rivals = [draw.choice([one, f"{one} {text} notes"]) for one in titles[place + 1 :]]
        offer: list[Node] = [
            row('Create the page "', link(text, f"edit?title={quote_plus(text)}"), '" here!')
        ]
        yield from _results(
            site,
            text,
            [*titles[:place], wanted, *rivals],
            wanted,
            offer * (style != "sought" and draw.chance(0.4)),
        )
        is_section = style == "sought" and wanted != text and draw.chance(0.6)
        _article(site, f"{draw.word('noun')} — {draw.word('titles')}" if is_section else wanted)
        site.path += draw.one(f"#{text}; ?highlight={quote_plus(text)}#{text}; ") * is_section

    return Errand(goal, play)


def roam_errand(site: Site) -> Errand:
    """The goal names a topic loosely, and the site has it in a menu, in a section, or behind its search."""
    draw, site.is_vague = site.draw, True
    pages = [[part.strip() for part in line.split(" | ")] for line in MATERIAL["pages"]]
    section, names, phrases, _ = draw.choice(pages)
    name, way = draw.one(names), draw.one("here; here; section; section; section; menu; search")
    topic = draw.one(phrases) if draw.chance(0.6) else draw.one(names).lower()
    topic = draw.word("titles").lower() if way == "search" else topic
    heading = section.capitalize()
    goal = draw.goal(
        "roam", topic=draw.mark("i", topic, 0.1), section=draw.mark("n", heading, 0.6), site=site.name
    )
    way = "section" if "section" in goal else way

    def others(*, alike: bool) -> list[Element]:
        rest = [page for page in pages if (page[0] == section) == alike and page[1] != names]
        return [link(draw.one(page[1])) for page in draw.some(rest, 3, 9)]

    def shuffled(elements: list[Element]) -> list[Node]:
        return [row(one) for one in draw.sample(elements, len(elements))]

    def play() -> Script:
        site.menu, site.has_search = [], site.has_search and way != "menu"
        target = link(name) if draw.chance(0.7) else Element("button", name)
        if way == "search":
            site.body, site.sought = shuffled(others(alike=False)), topic
            yield from _search(site, topic)
            name_there = draw.fill(draw.one("X; X: {sentence}; All about X; {Noun} and X")).replace(
                "X", topic
            )
            yield from _results(site, topic, [name_there, *draw.words("titles", 2, 5)], name_there, [])
        else:
            sections = {page[0].capitalize() for page in pages} - {heading}
            first = {
                "here": target,
                "section": link(heading),
                "menu": _icon(site, "menu; hamburger; bars; Open menu"),
            }[way]
            rivals = map(link, draw.some(sorted(sections), 2, 5)) if way == "section" else others(alike=False)
            site.load(site.name, shuffled([first, *rivals]))
            if first is not target:
                yield clicks(first)
                inside = Box(shuffled([target, *others(alike=way == "section")]))
                if way == "section" and draw.chance(0.5):
                    site.load(heading, [inside])
                else:
                    site.body.append(inside)
            yield clicks(target)
        _article(site, name_there if way == "search" else name)

    return Errand(goal, play)


def _icon(site: Site, hints: str) -> Element:
    hint = site.draw.one(hints)
    return Element("button", hint) if site.draw.chance(0.5) else Element("button", "", hint=hint.lower())


def _search(site: Site, text: str) -> Script:
    """With the site's box, which may first have to be called up."""
    is_hidden = site.draw.chance(0.25)
    site.has_search = not is_hidden
    site.load(site.heading, site.body)
    box = site.search or site.search_box()
    if is_hidden:
        opener = _icon(site, "Search; Search; Open search; icon search; magnifier")
        site.body.insert(0, row(opener))
        yield clicks(opener)
        site.body.insert(1, row(*filter(None, box)))
    yield from site.send_search(*box, text)


def _results(site: Site, text: str, titles: list[str], wanted: str, offers: list[Node]) -> Script:
    draw, links = site.draw, {title: link(title) for title in titles}
    path = f"search?q={quote_plus(text)}"
    tabs = [
        link(one, f"{path}&in={one}")
        for one in draw.some(listed("Everything; Images; Advanced; Newest"), 0, 3)
    ]
    entries = [
        Box([row(one), row(f"{draw.word('sentence')} {text} {draw.word('noun')}")]) for one in links.values()
    ]
    site.load(draw.one("Search; Search results; Results"), [*map(row, tabs), *offers, *entries], path=path)
    if site.search and draw.chance(0.6):
        site.search[0].set(value=text, filled=True)
    yield clicks(links[wanted])


def _article(site: Site, heading: str) -> None:
    draw = site.draw
    body: list[Node] = [row(draw.word("sentence"), link(one)) for one in draw.words("titles", 1, 8)]
    body += [row(link(site.sought, f"index#{site.sought}"), draw.word("sentence"))] * (
        bool(site.sought) and draw.chance(0.3)
    )
    site.load(heading, body)
    site.goes_on_below = draw.chance(0.6)
