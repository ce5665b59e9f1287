"""Serves the pages that break browser agents, with the slow, silent and endless endpoints that they need."""

import contextlib
import html
import re
import threading
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field

from s1a.loopback import Request, Response, serve
from s1a.resources import resource_dir

_MANY = {
    # More than a small page has, so that the runtime updates its index and does not read the page afresh.
    "FILLER": "<p>filler</p>" * 1100,
    "LINKS": "".join(f"<div><a href=#{at}>link {at}</a></div>" for at in range(20_000)),
    "FRAMES": ("<iframe src=OTHER_SITE/card></iframe>" + "<iframe srcdoc=near></iframe>" * 9) * 4,
}
_SLOW_SECONDS = 0.2
_CHUNK_SECONDS = 0.02
_AS_FILE = {"Content-Disposition": 'attachment; filename="../data.csv"'}


@dataclass(frozen=True)
class HardPage:
    html: str
    about: str = ""
    """Empty for a page that is only a part of another."""
    headers: dict[str, str] = field(default_factory=dict)


def hard_pages() -> dict[str, HardPage]:
    text = (resource_dir("fixtures") / "hard" / "pages.toml").read_text(encoding="utf-8")
    return {name: HardPage(**entry) for name, entry in tomllib.loads(text).items()}


@dataclass
class HardSite:
    pages: dict[str, HardPage] = field(default_factory=hard_pages)
    origin: str = ""
    other_port: str = ""
    orders: int = 0
    closed: threading.Event = field(default_factory=threading.Event)

    @property
    def other_site(self) -> str:
        return self.other_port.replace("127.0.0.1", "localhost")

    def url_of(self, name: str) -> str:
        return f"{self.origin}/{name}"

    def respond(self, request: Request) -> Response:
        name = request.path.removeprefix("/")
        if page := self.pages.get(name):
            body = f"<!doctype html>{page.html}"
            for word, text in {**_MANY, "OTHER_PORT": self.other_port, "OTHER_SITE": self.other_site}.items():
                body = body.replace(word, text)
            return Response(body, headers=page.headers)
        match name:
            case "":
                return Response(self._index())
            case "slow":
                is_number = re.fullmatch(r"[0-9](\.[0-9]+)?", request.query)
                self.closed.wait(float(request.query) if is_number else _SLOW_SECONDS)
                return Response("<title>Ready</title>done")
            case "order" | "never":
                self.orders += name == "order"
                if name == "never" or request.query == "unanswered":
                    self.closed.wait()
                return Response("Ordered")
            case "away":
                return Response(status=302, headers={"Location": f"{self.other_port}/order"})
            case "file":
                return Response("a,b", content_type="text/csv", headers=_AS_FILE)
            case "endless-file":
                return Response(content_type="text/csv", headers=_AS_FILE, stream=self._endlessly(b"a,b\n"))
            case "endless-page":
                return Response(
                    stream=self._endlessly(b"<p>more<span hidden>%s</span></p>" % (b"<br>" * 999))
                )
        return Response("Not found", 404)

    def _endlessly(self, piece: bytes) -> Iterator[bytes]:
        while not self.closed.wait(_CHUNK_SECONDS):
            yield piece * (100_000 // len(piece))

    def _index(self) -> str:
        items = [
            f"<li><a href=/{name}>{name}</a>: {html.escape(page.about)}"
            for name, page in self.pages.items()
            if page.about
        ]
        return f"<!doctype html><title>Hard pages</title><h1>Hard pages</h1><ul>{''.join(items)}</ul>"


@contextlib.contextmanager
def serve_hard_pages() -> Iterator[HardSite]:
    site = HardSite()
    with serve(site.respond) as site.origin, serve(site.respond) as site.other_port:
        try:
            yield site
        finally:
            site.closed.set()
