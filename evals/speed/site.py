"""The pages that every contender gets, from one loopback server."""

import mimetypes
import random
import time
from functools import cache
from html import escape
from pathlib import Path

from s1a.errors import SetupError
from s1a.loopback import Request, Response

DOCS = Path("/usr/share/doc/python3/html")
DOCS_LAST_WORDS = "Found a bug"
BUTTON, ONWARD = "Add one", "Delivery costs"
GOAL = "Open the page on delivery costs"
CATALOGUE_END = "End of the catalogue"
FETCH_MS = 300
TIMERS_MS = (1000, 100, 750, 250, 500)

_WORDS = (
    "amber barley cedar dune elm fern granite harbour iris juniper kelp linen maple nettle oak pebble quartz "
    "reed slate thistle umber valley willow yarrow anchor bridge canal ferry garden hedge island jetty kiln "
    "lantern meadow orchard pasture quarry river saddle"
)
_FIELDS = """<form onsubmit="return false">
<p><label>Name <input name=name></label> <label>Email <input type=email name=email></label>
<p><label>Phone <input type=tel name=phone></label>
<label>Country <select name=country><option>Chile<option>Ghana<option>Norway</select></label>
<p><label>Message <textarea name=message></textarea></label>
<p><label><input type=checkbox name=news> Send me news</label>
<p><button>Send</button> <a href="/chain/1">Delivery costs</a></form>"""


def library() -> Path:
    if not (DOCS / "library/stdtypes.html").is_file():
        raise SetupError(
            f"Python's documentation is not in {DOCS}; run `sudo apt-get install python3-doc`, "
            "or choose other scenarios with --only."
        )
    return DOCS / "library"


def respond(request: Request) -> Response:
    match request.path.strip("/").split("/"):
        case ["form"]:
            return _page("Contact", _counter() + _FIELDS)
        case ["fetch"]:
            return _page("Fetch", _counter("fetch('/slow').then(reply => reply.text()).then(show)"))
        case ["slow"]:
            time.sleep(FETCH_MS / 1000)
            return Response("ok", headers={"Cache-Control": "no-store"})
        case ["timer"]:
            return _page("Timer", _counter(f"setTimeout(show, {list(TIMERS_MS)}[clicks % {len(TIMERS_MS)}])"))
        case ["hung"]:
            return _page("Hung", _counter() + '<button onclick="for (;;);">Hang</button>')
        case ["start"]:
            return _page("Start", f'<p role=main><a href="{escape(request.query)}">Go on</a>')
        case ["links", count]:
            links = "".join(f'<li><a href="/item/{at}">{_phrase(at, 3)} {at}</a>' for at in range(int(count)))
            return _page("Catalogue", f"{_counter()}<ul>{links}</ul><p>{CATALOGUE_END}")
        case ["chain", number]:
            return _chain(int(number), request)
        case ["docs", *parts] if ".." not in parts:
            return _document("/".join(parts), with_counter=request.query == "counter=on")
    return Response("Not found", status=404)


def _page(title: str, body: str, headers: dict[str, str] | None = None) -> Response:
    html = f"<!doctype html><html lang=en><title>{title}</title><h1>{title}</h1>{body}"
    return Response(html, headers=headers or {})


def _counter(when: str = "show()") -> str:
    """A click renders its number and the time, by which a state proves that it is fresh, and how late."""
    return f"""<button id=add type=button>{BUTTON}</button><h2 id=count>Count 0 at 0</h2><script>{{
let clicks = 0;
document.getElementById("add").addEventListener("click", () => {{
  const mine = ++clicks;
  const show = () => document.getElementById("count").replaceChildren(`Count ${{mine}} at ${{Date.now()}}`);
  {when};
}});
}}</script>"""


def _chain(number: int, request: Request) -> Response:
    """An endless site, whose every page is new and has a link that promises the goal."""
    visitor = request.query or request.headers.get("cookie", "").removeprefix("visitor=") or "unknown"
    links = "".join(
        f'<li><a href="/item/{number}-{at}">{_phrase(number * 20 + at, 2)}</a>' for at in range(20)
    )
    body = (
        f"<p>Sheet {number} for visitor {escape(visitor)} is about {_phrase(number, 12).lower()}."
        f'<ul>{links}<li><a href="/chain/{number + 1}">{ONWARD}</a></ul>'
    )
    cookie = {"Set-Cookie": f"visitor={request.query}; Path=/"} if request.query.isalnum() else None
    return _page(_phrase(-number - 1, 2), body, cookie)


def _phrase(seed: int, words: int) -> str:
    return " ".join(random.Random(str(seed)).sample(_WORDS.split(), words)).capitalize()


@cache
def _document(path: str, with_counter: bool) -> Response:
    file = DOCS / path
    if not file.is_file():
        return Response("Not found", status=404)
    body = file.read_bytes()
    if with_counter:
        body = body.replace(b"<body>", b"<body>" + _counter().encode(), 1)
    kind = f"{mimetypes.guess_type(file)[0]}; charset=utf-8"
    return Response(body, content_type=kind, headers={"Cache-Control": "max-age=3600"})
