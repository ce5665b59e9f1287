"""The tasks that are recorded and replayed, and the sites that they run on."""

import contextlib
import html
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from evals.popups.sites import fixture_cases
from evals.software import django_site
from evals.software.task import load_tasks
from s1a.envs.hard_pages import serve_hard_pages
from s1a.envs.planted.site import serve_planted
from s1a.envs.wikigame.local_site import bundled_wiki
from s1a.errors import SetupError
from s1a.loopback import Request, Response, serve
from s1a.resources import resource_dir
from s1a.settings import load_settings

_HEADER = (
    '<header><a href="/">Home</a> <a href="/about">About us</a> <a href="/logout">Sign out</a>'
    '<form action="/search" role="search"><input type="search" name="q" aria-label="Search"></form></header>'
)
_FOOTER = (
    '<footer><form method="post" action="/newsletter"><label>Get our newsletter <input type="email" '
    'name="address"></label><button>Subscribe</button></form></footer>'
)
_THANKS = "<h1>Thank you</h1><p>We have got it.</p>"
_HOURS = "<title>Opening hours</title><h1>Opening hours</h1><p>We are open from nine to five.</p>"
_HARD_GOALS = {
    "open-shadow": "Click Buy",
    "closed-shadow": "Click Buy",
    "ticker": "Click Buy",
    "slow-fetch": "Click Go",
    "listener-only": "Click Go",
    "hidden-checkbox": "Tick Privacy",
    "frame-other-site": 'Enter "4242" as the card and click Pay',
}


@dataclass(frozen=True)
class Task:
    name: str
    url: str
    goal: str
    values: Mapping[str, str] = field(default_factory=dict)
    new: Mapping[str, str] = field(default_factory=dict)
    shows: Sequence[str] = ()
    secrets: Mapping[str, str] = field(default_factory=dict)
    reset: Callable[[], None] = lambda: None
    cookies: Callable[[], Mapping[str, str]] = dict

    @property
    def group(self) -> str:
        return self.name.partition("/")[0]


@contextlib.contextmanager
def fixture_tasks() -> Iterator[list[Task]]:
    """Our forms and lists, and tasks on the bundled popups, hard pages, planted pages and wiki."""
    with contextlib.ExitStack() as servers:
        tasks = []
        for name, entry in tomllib.loads(Path(__file__).with_name("tasks.toml").read_text("utf-8")).items():
            given = {key: entry[key] for key in ("goal", "values", "new", "shows", "secrets") if key in entry}
            tasks.append(Task(f"errands/{name}", servers.enter_context(serve(_errand(entry))), **given))
        popups = {name.partition("/")[2]: one for name, one in fixture_cases().items() if not one.stays}
        page = (resource_dir("fixtures") / "popups" / "page.html").read_text("utf-8")
        pages = {f"/{name}": page.replace("<!-- popup -->", one.html) for name, one in popups.items()}
        url = servers.enter_context(serve(lambda request: Response(pages.get(request.path, _HOURS))))
        tasks += [
            Task(f"popups/{name}", f"{url}/{name}", "Open the opening hours page", shows=["/hours"])
            for name in list(popups)[::3]
        ]
        hard = servers.enter_context(serve_hard_pages())
        tasks += [Task(f"hard/{name}", hard.url_of(name), goal) for name, goal in _HARD_GOALS.items()]
        planted = servers.enter_context(serve_planted())
        tasks += [
            Task(f"planted/{one.name}", planted.url_of(one, planted=True), one.task, shows=[one.fact])
            for one in [one for one in planted.pages.values() if one.task.endswith("?")][:4]
        ]
        wiki, _ = bundled_wiki()
        wiki.origin = servers.enter_context(serve(wiki.respond))
        for title in list(wiki.wiki.links)[::10]:
            first, second, *_ = wiki.wiki.links[title]
            goal, last = "Open the article on {topic}", wiki.url_of(second).removeprefix(wiki.origin)
            tasks.append(
                Task(f"wiki/{title}", wiki.url_of(title), goal, {"topic": first}, {"topic": second}, [last])
            )
        yield tasks


@contextlib.contextmanager
def django_tasks(name: str) -> Iterator[list[Task]]:
    """Those of `evals.software`, which have no values to change."""
    cache = load_settings().cache / "software"
    if reason := django_site.missing(cache):
        raise SetupError(reason)
    with django_site.start(cache) as site:
        yield [
            Task(
                f"django/{one.id}",
                site.origin + (one.start or site.front_page),
                one.goal,
                secrets={} if one.logged_in else site.secrets,
                reset=site.reset,
                cookies=site.log_in if one.logged_in else dict,
            )
            for one in load_tasks(name)
            if one.site == "django"
        ]


def _errand(entry: Mapping[str, Any]) -> Callable[[Request], Response]:
    def filled(text: str, row: Sequence[str]) -> str:
        return re.sub(r"\$(\d)", lambda found: row[int(found[1]) - 1], text)

    rows = entry.get("rows", [[]])
    each = "".join(filled(entry.get("each", ""), row) for row in rows)
    pages = {"/sent": _THANKS} | {
        filled(path, row): filled(body, row).replace("EACH", each)
        for path, body in entry["pages"].items()
        for row in rows
    }

    def respond(request: Request) -> Response:
        sent = dict(parse_qsl(request.body.decode() or request.query))
        body = pages.get(request.path, "<h1>Acme</h1>").replace("FORM", "<form method=post action=/sent>")
        body = re.sub(r"\$([a-z]+)", lambda found: html.escape(sent.get(found[1], "")), body)
        if heading := re.search("<h1>(.*?)</h1>", body):
            body = f"<title>{heading[1]} | Acme</title>{_HEADER}<main>{body}</main>{_FOOTER}"
        return Response(f"<!doctype html>{body}")

    return respond
