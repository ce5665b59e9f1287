"""Does generated actions in Chromium and writes down what changed.

python -m evals.progress.record train FILE
python -m evals.progress.record test evals/labelled/progress.jsonl
"""

import argparse
import asyncio
import json
from pathlib import Path
from typing import Any

from evals.progress.cases import Case, draw_cases
from s1a import BrowserRuntime
from s1a.agent.progress import describe_change, semantic_state
from s1a.loopback import Request, Response, serve
from s1a.rails.page import PageGuard
from s1a.rails.secrets import Secrets
from s1a.runtime.observation import Observation

_UNGUARDED = PageGuard(None, task="", secrets=Secrets(), picker_is_embedded=True, on_quarantine=print)


async def _act(
    browser: BrowserRuntime, seen: Observation, step: tuple[str, str, str]
) -> tuple[Observation, str]:
    verb, name, value = step
    ref = next(control.ref for control in seen.controls if control.name == name)
    if verb == "type":
        return await browser.type_text(ref, value), f'type "{value}" into "{name}"'
    if verb == "select":
        return await browser.select(ref, value), f'select "{value}" in "{name}"'
    return await browser.click(ref), f'{verb} "{name}"'


async def _probe(browser: BrowserRuntime) -> dict[str, Any]:
    """The page as openJiuwen's own script reads it for the tracker."""
    from s1a.jiuwen.progress_rule import probe_script

    page = "{evaluate: (f) => f(), url: () => location.href, title: async () => document.title, "
    page += "context: () => ({pages: () => []})}"
    found = await browser.evaluate(f"({probe_script()})({page})")
    return {**found["semantic_state"], "url": found["url"]}


async def record(
    browser: BrowserRuntime, origin: str, case: Case, *, probes: bool
) -> tuple[dict[str, Any], list[Any]]:
    """The labelled row, and with `probes` the states that openJiuwen would have tracked."""
    seen = await browser.navigate(origin + case.home)
    states = [await semantic_state(_UNGUARDED.observe(seen))]
    tracked = [await _probe(browser)] if probes else []
    for step in case.steps:
        seen, action = await _act(browser, seen, step)
        states.append(await semantic_state(_UNGUARDED.observe(seen)))
        if seen.dialog:
            await browser.handle_dialog(accept=False)
        tracked += [await _probe(browser)] if probes else []
    *earlier, after = states
    change = await describe_change(after.page, earlier[-1], after, action, seen_before=after in earlier)
    return {"goal": case.goal, "change": change, "label": case.label, "group": case.template}, tracked


async def main(is_test: bool, repeats: int, path: Path) -> None:
    def respond(request: Request) -> Response:
        is_first = (request.method, request.path, request.query) == ("GET", case.home, "")
        if is_first or case.next_page is None:
            return Response(case.first_page)
        return Response(case.next_page, status=case.status)

    rows, tracker_right = [], 0
    with serve(respond) as origin:
        async with BrowserRuntime() as browser:
            for case in draw_cases(is_test, repeats):
                row, tracked = await record(browser, origin, case, probes=is_test)
                rows.append(json.dumps(row, ensure_ascii=False) + "\n")
                if tracked:
                    from s1a.jiuwen.progress_rule import ends_in_progress

                    tracker_right += ends_in_progress(tracked) == case.label
                await asyncio.to_thread(path.write_text, "".join(rows))
    print(
        f"{len(rows)} pairs"
        + (f"; the tracker on its own probe has {tracker_right} right" if is_test else "")
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["train", "test"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--repeats", type=int, default=10, help="pages for each template")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.split == "test", arguments.repeats, arguments.file))
