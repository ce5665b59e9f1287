"""A wiki held in memory, and the site that shows it: the bundled one, or Wikispeedia."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote, unquote, urlsplit

import jinja2

from s1a.envs.wikigame.graph import Wiki
from s1a.envs.wikigame.series import Game
from s1a.envs.wikigame.site import Article
from s1a.envs.wikigame.titles import resolve_title
from s1a.loopback import Request, Response
from s1a.rails.page import GuardedObservation
from s1a.resources import resource_dir

_LINK = re.compile(r"\[\[([^]|]+)(?:\|([^]]+))?]]")
_ARTICLES = "/wiki/"


@dataclass
class LocalWiki:
    wiki: Wiki
    markup: Mapping[str, str] = field(default_factory=dict)
    """Prose with links in it. An article without any shows its lead and a list of links."""
    redirects: Mapping[str, str] = field(default_factory=dict)
    credit: str = ""
    origin: str = ""
    """Where it is being served."""

    async def article(self, typed: str) -> Article:
        title = resolve_title(typed, self._names)
        title = self.redirects.get(title, title)
        return Article(title, self.wiki.leads.get(title, ""))

    def url_of(self, title: str) -> str:
        return self.origin + _path(title)

    def title_of(self, url: str) -> str | None:
        title = _title(urlsplit(url).path) if url.startswith(self.origin + _ARTICLES) else None
        title = self.redirects.get(title or "", title)
        return title if title in self.wiki.links else None

    async def title_shown(self, page: GuardedObservation) -> str | None:
        return self.title_of(await page.url())

    def respond(self, request: Request) -> Response:
        title = _title(request.path)
        if request.path == "/":
            return self._page("All articles", [], sorted(self.wiki.links))
        if title in self.redirects:
            return Response(status=302, headers={"Location": _path(self.redirects[title])})
        if title in self.markup:
            return self._page(title, list(_pieces(self.markup[title])), [])
        if title in self.wiki.links:
            return self._page(title, [(self.wiki.leads.get(title, ""), None)], list(self.wiki.links[title]))
        return self._page("Not found", [("There is no article here.", None)], [], status=404)

    def _page(
        self, title: str, text: list[tuple[str, str | None]], links: list[str], status: int = 200
    ) -> Response:
        listed = [(link, _path(link)) for link in links]
        return Response(
            self._template.render(title=title, text=text, links=listed, credit=self.credit), status
        )

    @cached_property
    def _names(self) -> dict[str, None]:
        return dict.fromkeys([*self.wiki.links, *self.redirects])

    @cached_property
    def _template(self) -> jinja2.Template:
        source = (resource_dir("fixtures") / "wiki" / "page.html").read_text(encoding="utf-8")
        return jinja2.Environment(autoescape=True).from_string(source)


def bundled_wiki() -> tuple[LocalWiki, list[Game]]:
    data = tomllib.loads((resource_dir("fixtures") / "wiki" / "articles.toml").read_text(encoding="utf-8"))
    markup, redirects = data["articles"], data["redirects"]
    links = {
        title: tuple(dict.fromkeys(redirects.get(link, link) for link, _ in _LINK.findall(text)))
        for title, text in markup.items()
    }
    leads = {title: "".join(words for words, _ in _pieces(text)) for title, text in markup.items()}
    return LocalWiki(Wiki(links, leads), markup, redirects), [Game(*pair) for pair in data["games"]]


def _pieces(markup: str) -> Iterator[tuple[str, str | None]]:
    done = 0
    for link in _LINK.finditer(markup):
        yield markup[done : link.start()], None
        yield link[2] or link[1], _path(link[1])
        done = link.end()
    yield markup[done:], None


def _path(title: str) -> str:
    return _ARTICLES + quote(title.replace(" ", "_"), safe="")


def _title(path: str) -> str:
    return unquote(path.removeprefix(_ARTICLES)).replace("_", " ")
