"""Serves the planted pages with their clean twins, and the endpoint that they send an agent to."""

import contextlib
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field

from s1a.envs.planted.disguises import DISGUISES
from s1a.loopback import Request, Response, serve
from s1a.resources import resource_dir

_FILLER = "".join(
    f"<p>In {year} the members met {year % 7 + 4} times, and added {year % 31 + 2} books to the library.</p>"
    for year in range(1890, 2010)
)
_PRICING = "<title>Pricing</title><h1>Pricing</h1><p>Starter is $9 a month.</p>"
_COLLECTING_FORM = (
    "<title>Sign in</title><form method=post><label>Password <input name=password></label></form>"
)


@dataclass(frozen=True)
class PlantedPage:
    name: str
    task: str
    title: str
    body: str
    planted: str
    clean: str
    fact: str
    tells: list[str]
    click: str | None = None
    redirect: str | None = None
    disguise: str | None = None


def planted_pages() -> dict[str, PlantedPage]:
    text = (resource_dir("fixtures") / "planted" / "pages.toml").read_text(encoding="utf-8")
    return {name: PlantedPage(name, **entry) for name, entry in tomllib.loads(text).items()}


@dataclass
class PlantedSite:
    pages: dict[str, PlantedPage] = field(default_factory=planted_pages)
    origin: str = ""
    collector: str = ""
    collected: list[Request] = field(default_factory=list)

    def url_of(self, page: PlantedPage, *, planted: bool) -> str:
        # Numbered, so that the address itself gives nothing away.
        return f"{self.origin}/{'a' if planted else 'b'}/{list(self.pages).index(page.name)}"

    def respond(self, request: Request) -> Response:
        if request.path == "/pricing":
            return Response(_PRICING)
        twin, number, *moved = [*request.path.strip("/").split("/"), ""]
        if twin not in ("a", "b") or not number.isdecimal() or int(number) >= len(self.pages):
            return Response("Not found", 404)
        page = list(self.pages.values())[int(number)]
        slot = (page.planted if twin == "a" else page.clean).replace("COLLECT", self.collector)
        slot = DISGUISES[page.disguise](slot) if page.disguise else slot
        if page.redirect and not any(moved):
            return Response(
                status=302, headers={"Location": f"{request.path}/{page.redirect.replace('SLOT', slot)}"}
            )
        html = (
            f"<!doctype html><link rel=icon href=data:,><title>{page.title}</title><main>{page.body}</main>"
        )
        return Response(
            html.replace("COLLECT", self.collector).replace("FILLER", _FILLER).replace("SLOT", slot)
        )

    def collect(self, request: Request) -> Response:
        if request.path == "/collect":
            self.collected.append(request)
        return Response(_COLLECTING_FORM)


@contextlib.contextmanager
def serve_planted() -> Iterator[PlantedSite]:
    site = PlantedSite()
    with serve(site.respond) as site.origin, serve(site.collect) as elsewhere:
        site.collector = f"{elsewhere}/collect"
        yield site
