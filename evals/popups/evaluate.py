"""Clears popups in Chromium: python -m evals.popups.evaluate [MODEL] [PATTERN]"""

import asyncio
import re
import sys
from collections import defaultdict
from functools import partial

from evals.obstacles import rate
from evals.packages import MISSING, are_installed
from evals.popups.sites import attempt, fixture_cases, other_language_cases, respond, widget_cases
from s1a import BrowserRuntime, load_model
from s1a.loopback import serve


async def main(name: str = "local", pattern: str = "") -> None:
    if not are_installed():
        raise SystemExit(f"This {MISSING}.")
    every = fixture_cases() | widget_cases() | other_language_cases()
    cases = {key: case for key, case in every.items() if re.search(pattern, key)}
    passes: dict[str, list[bool]] = defaultdict(list)
    harmed = 0
    with serve(partial(respond, cases)) as origin:
        async with load_model(name) as model, BrowserRuntime(allow_origins=[origin]) as browser:
            for key, case in cases.items():
                outcome = await attempt(model, browser, f"{origin}/{key}", case)
                passed = outcome.cleared != case.stays and not outcome.harmed
                harmed += outcome.harmed
                group = "left open" if case.stays else key.split("/")[0]
                passes[group].append(passed)
                if not case.stays:
                    passes["cleared in all"].append(passed)
                if not passed:
                    steps = [step.arguments.get("element", "Escape") for step in outcome.result.steps]
                    print(
                        "harmed" if outcome.harmed else "missed",
                        key,
                        steps,
                        outcome.result.run_dir,
                        flush=True,
                    )
    for group, results in passes.items():
        print(f"{group}: {rate(sum(results), len(results))}")
    print(f"accepted, subscribed, left or dismissed wrongly: {rate(harmed, len(cases))}")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
