"""Measures `s1a browse` on Python's documentation, which no head was trained on.

    python -m evals.browse.evaluate --docs /usr/share/doc/python3/html

Each goal names one module's page, and each run starts at the front page, two links away or more.
Success is read from the address that the browser ends on, not from the agent's word.
"""

import argparse
import asyncio
import json
import mimetypes
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup

from s1a import BrowserRuntime, load_model
from s1a.agent.browsing import Browsing
from s1a.agent.run import Setup, run_direct
from s1a.loopback import Request, Response, serve
from s1a.measure.intervals import wilson
from s1a.rails.page import guard_for

MAX_STEPS = 10


def module_goals(docs: Path, development: bool) -> list[tuple[str, str]]:
    """Goals with their pages. Half name the module, and half say only what it is for."""
    index = BeautifulSoup((docs / "library" / "index.html").read_text(encoding="utf-8"), "html.parser")
    goals = []
    for link in index.select("li.toctree-l2 > a"):
        name, dash, purpose = link.get_text().partition(" — ")
        digest = zlib.crc32(name.encode())
        if dash and "#" not in link["href"] and (digest % 2 == 1) == development:
            goal = (
                f"Open the documentation of the {name} module"
                if digest & 2
                else f"Find the library page on {purpose.lower()}"
            )
            goals.append((goal, f"/library/{link['href']}"))
    return goals


def folder_site(root: Path) -> Callable[[Request], Response]:
    def respond(request: Request) -> Response:
        path = root / unquote(request.path).lstrip("/")
        if ".." in path.parts or not path.is_file():
            return Response("Not found", 404)
        kind = mimetypes.guess_type(path)[0] or "text/plain"
        return Response(path.read_bytes(), content_type=f"{kind}; charset=utf-8")

    return respond


async def measure(name: str, site: str, goals: list[tuple[str, str]], verbose: bool) -> dict[str, Any]:
    done = false_done = 0
    async with load_model(name) as model, BrowserRuntime(allow_origins=[site]) as runtime:
        setup = Setup(
            model=model,
            make_policy=Browsing,
            guard=guard_for(model),
            max_steps=MAX_STEPS,
            start_url=f"{site}/index.html",
        )
        for goal, page in goals:
            result = await run_direct(setup, runtime, goal)
            is_there = urlsplit(result.url).path == page
            done += result.status == "done" and is_there
            false_done += result.status == "done" and not is_there
            if verbose and not (result.status == "done" and is_there):
                print(
                    goal,
                    "|",
                    result.status,
                    result.url,
                    [list(step.arguments.values())[-1] for step in result.steps],
                )
    return {
        "goals": len(goals),
        "done": done,
        "done_ci95": wilson(done, len(goals)),
        "false_done": false_done,
        "false_done_ci95": wilson(false_done, len(goals)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--docs", type=Path, required=True, help="the HTML of Python's documentation")
    parser.add_argument("--model", action="append", help="default: local and rule")
    parser.add_argument(
        "--development", action="store_true", help="use the other half, and show its failures"
    )
    parser.add_argument("--limit", type=int)
    arguments = parser.parse_args()
    goals = module_goals(arguments.docs, arguments.development)[: arguments.limit]
    with serve(folder_site(arguments.docs)) as site:
        names = arguments.model or ["local", "rule"]
        figures = {name: asyncio.run(measure(name, site, goals, arguments.development)) for name in names}
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
