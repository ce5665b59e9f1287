"""Any MediaWiki as a game board. Its API is used where it is open, and its pages alone where it is not."""

import re
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urljoin, urlsplit

import httpx
from bs4 import BeautifulSoup

from s1a.envs.wikigame.site import Article
from s1a.envs.wikigame.titles import resolve_title
from s1a.errors import NavigationError, UsageError, one_line
from s1a.rails.page import GuardedObservation
from s1a.runtime.urls import normalise_url

# Every wiki takes these names, whatever its language.
_CANONICAL_NAMESPACES = (
    *("media", "special", "talk", "user", "project", "file", "image", "mediawiki", "template", "help"),
    *("category", "portal", "module", "draft", "wikipedia"),
)
_ARTICLE_PATH = re.compile(r"(.*?(?:/wiki/|/index\.php/|/index\.php\?title=))")
_SHORTEST_LEAD = 40


class MediaWiki:
    def __init__(self, client: httpx.AsyncClient) -> None:
        self._client = client
        self._api: str | None = None
        self._article_prefix = ""
        self._namespaces = {*_CANONICAL_NAMESPACES, *(f"{name} talk" for name in _CANONICAL_NAMESPACES)}

    @staticmethod
    def client() -> httpx.AsyncClient:
        # Wikimedia refuses clients that do not say what they are.
        agent = f"s1a/{version('s1a')} (WikiGame player)"
        return httpx.AsyncClient(headers={"User-Agent": agent}, follow_redirects=True, timeout=20)

    async def connect(self, address: str) -> None:
        """Learns the wiki's layout from any of its pages."""
        front = await self._get(normalise_url(address))
        url, page = str(front.url), BeautifulSoup(front.text, "html.parser")
        declared = [urljoin(url, str(link["href"])) for link in page.select("link[rel=EditURI i][href]")]
        for api in dict.fromkeys([*declared, urljoin(url, "api.php"), urljoin(url, "/w/api.php")]):
            self._api = api.partition("?")[0]
            about = await self._query(meta="siteinfo", siprop="general|namespaces|namespacealiases")
            if "articlepath" in about.get("general", {}):
                self._article_prefix = urljoin(url, about["general"]["articlepath"].partition("$1")[0])
                self._namespaces |= set(_namespace_names(about))
                return
        self._api = None
        links = (urljoin(url, str(link["href"])) for link in page.select("a[href]"))
        on_site = (link for link in [url, *links] if urlsplit(link).netloc == urlsplit(url).netloc)
        found = next(filter(None, map(_ARTICLE_PATH.match, on_site)), None)
        if found is None:
            raise UsageError(
                f"{url} does not look like a MediaWiki; give the address of one of its articles."
            )
        self._article_prefix = found[1]

    async def article(self, typed: str) -> Article:
        wanted = self.title_of(typed.strip()) or _tidy(unquote(typed.partition("#")[0]))
        for title in dict.fromkeys([wanted, wanted.capitalize(), wanted.title()] if wanted else []):
            if found := await self._read(title):
                return found
        near = await self._search(wanted) if wanted else []
        if near and (found := await self._read(resolve_title(typed, near))):
            return found
        raise UsageError(f"This wiki has no article {one_line(typed, 80)!r}; check its spelling on the site.")

    def url_of(self, title: str) -> str:
        return self._article_prefix + quote(title.replace(" ", "_"), safe="/:")

    def title_of(self, url: str) -> str | None:
        link, prefix = urlsplit(url), urlsplit(self._article_prefix)
        query = dict(parse_qsl(link.query))
        if link.netloc != prefix.netloc or not link.path.startswith(prefix.path):
            return None
        name = query.pop("title", "") if prefix.query else unquote(link.path.removeprefix(prefix.path))
        title = _tidy(name)
        namespace, colon, _ = title.partition(":")
        # What has a query is an edit form, a history or a link to an article that nobody has written.
        if not title or query or (colon and namespace.strip().casefold() in self._namespaces):
            return None
        return title

    async def title_shown(self, page: GuardedObservation) -> str | None:
        # MediaWiki shows the article under the redirect's own address, so only the heading tells.
        outline = await page.outline()
        return _tidy(outline.headings[0]) if outline.headings else self.title_of(outline.url)

    async def _read(self, title: str) -> Article | None:
        if self.title_of(self.url_of(title)) is None:
            return None
        response = await self._get(self.url_of(title))
        if response.status_code in (400, 404):
            return None
        if response.is_error:
            raise NavigationError(
                f"{response.url} answered {response.status_code}; check that the wiki is public."
            )
        page = BeautifulSoup(response.text, "html.parser")
        known = await self._query(
            titles=title, redirects="1", prop="redirects", rdlimit="max", rdnamespace="0"
        )
        for entry in known.get("pages", []):
            aliases = tuple(redirect["title"] for redirect in entry.get("redirects", []))
            return None if entry.get("missing") else Article(entry["title"], _lead(page), aliases)
        heading = page.select_one("#firstHeading") or page.select_one("h1")
        shown = _tidy(heading.get_text()) if heading else title
        return Article(shown, _lead(page), (title,) if shown != title else ())

    async def _search(self, wanted: str) -> list[str]:
        found = await self._query(
            list="prefixsearch|search|allpages",
            pssearch=wanted,
            srsearch=wanted,
            # The default search engine forgives no typo, so also take the titles that begin alike.
            apprefix=wanted[:2],
            aplimit="500",
        )
        return [
            hit["title"] for kind in ("prefixsearch", "search", "allpages") for hit in found.get(kind, [])
        ]

    async def _query(self, **parameters: str) -> dict[str, Any]:
        if self._api is None:
            return {}
        response = await self._get(
            self._api, {"action": "query", "format": "json", "formatversion": "2"} | parameters
        )
        try:
            return dict(response.json()["query"])
        except (ValueError, KeyError, TypeError):
            return {}

    async def _get(self, url: str, parameters: dict[str, str] | None = None) -> httpx.Response:
        try:
            return await self._client.get(url, params=parameters)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = one_line(error) or type(error).__name__
            raise NavigationError(
                f"Cannot reach {url} ({cause}); check the address and the network."
            ) from error


def _tidy(name: str) -> str:
    title = " ".join(name.replace("_", " ").split())
    return title[:1].upper() + title[1:]


def _namespace_names(about: dict[str, Any]) -> Iterable[str]:
    for space in [*about.get("namespaces", {}).values(), *about.get("namespacealiases", [])]:
        yield from (space[key].casefold() for key in ("name", "canonical", "alias", "*") if space.get(key))


def _lead(page: BeautifulSoup) -> str:
    content = page.select_one("#mw-content-text") or page.select_one("main") or page
    for aside in content.select("table, sup, style, script, aside, figure"):
        aside.extract()
    paragraphs = [" ".join(paragraph.get_text().split()) for paragraph in content.select("p")]
    return next(
        (text for text in paragraphs if len(text) >= _SHORTEST_LEAD), max(paragraphs, key=len, default="")
    )
