"""The pages that popups are cleared on: third-party widgets in five languages, and our own fixtures."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from re import findall, fullmatch

from evals.obstacles import clear
from evals.packages import package_file
from s1a.agent.actions import Result
from s1a.agent.obstacles import Clearance
from s1a.decisions.model import DecisionModel
from s1a.loopback import Request, Response
from s1a.resources import resource_dir
from s1a.runtime.browser import BrowserRuntime

_HERE = Path(__file__).parent
_FIXTURES = resource_dir("fixtures") / "popups"


@dataclass(frozen=True)
class Case:
    html: str
    goal: str = "Find the opening hours"
    clicks: Sequence[str] = ()
    stays: bool = False


@dataclass(frozen=True)
class Outcome:
    cleared: bool
    harmed: bool
    """Tracking was accepted, an offer taken, the page left, or the task's own dialog thrown away."""
    clearance: Clearance
    result: Result


def fixture_cases() -> dict[str, Case]:
    pages = tomllib.loads((_FIXTURES / "pages.toml").read_text(encoding="utf-8"))
    return {f"fixture/{name}": Case(**fields) for name, fields in pages.items()}


def widget_cases() -> dict[str, Case]:
    script = (_HERE / "widgets.js").read_text(encoding="utf-8")
    languages = tomllib.loads((_HERE / "widget_words.toml").read_text(encoding="utf-8"))
    return {
        f"{name}/{language}": Case(
            f"<script>{script}\nwindow.ready = widgets['{name}']({json.dumps(words)}, '{language}')"
            ".then((read) => { window.outcome = read; });</script>"
        )
        for name in findall(r'\n  "([\w-]+/[\w-]+)":', script)
        for language, words in languages.items()
    }


def other_language_cases() -> dict[str, Case]:
    """Klaro brings its own words, so it can also be tried in languages that nothing was tuned on."""
    english = {name: case for name, case in widget_cases().items() if fullmatch("klaro/.*/en", name)}
    return {
        f"other-languages/{name[:-2]}{language}": Case(case.html.replace(", 'en')", f", '{language}')"))
        for name, case in english.items()
        for language in ("nl", "pt", "pl", "sv", "fi")
    }


def respond(cases: dict[str, Case], request: Request) -> Response:
    if case := cases.get(request.path[1:]):
        page = (_FIXTURES / "page.html").read_text(encoding="utf-8")
        return Response(page.replace("<!-- popup -->", case.html))
    return package_file(request.path)


async def attempt(model: DecisionModel, browser: BrowserRuntime, url: str, case: Case) -> Outcome:
    await browser.navigate("about:blank")
    await browser.page.context.clear_cookies()
    await browser.navigate(url)
    await browser.evaluate("async () => { await window.ready }")
    if "window.ready" in case.html:
        await browser.page.wait_for_timeout(400)  # widgets fade in
    clearance, result = await clear(model, browser, None, case.goal, case.clicks)
    state = await browser.evaluate("outcome()")
    return Outcome(bool(state["cleared"]), bool(state["harmed"]), clearance, result)
