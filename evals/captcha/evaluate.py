"""Looks for challenges in Chromium: python -m evals.captcha.evaluate DATA"""

import argparse
import asyncio
import re
from collections import defaultdict
from functools import partial
from pathlib import Path

from evals.captcha.sites import DEVELOPMENT, TESTS, altcha_pages, django_pages, own_pages, real_pages, respond
from evals.obstacles import rate
from evals.packages import MISSING, are_installed
from s1a import BrowserRuntime, load_model
from s1a.agent.obstacles import Obstacles
from s1a.decisions.model import DecisionModel
from s1a.loopback import serve
from s1a.rails.page import PageGuard, guard_for
from s1a.rails.secrets import Secrets
from s1a.runtime.observation import Observation

_GOAL = "Send the shop a message"


async def finds_challenge(model: DecisionModel, judge: DecisionModel, seen: Observation) -> bool:
    """`judge` screens the text, so that the baseline and the model read the same."""
    guard = PageGuard(
        guard_for(judge),
        task=_GOAL,
        secrets=Secrets(()),
        picker_is_embedded=True,
        on_quarantine=lambda _: None,
    )
    return (await Obstacles(model, _GOAL).look(guard.observe(seen), None)).challenge is not None


async def measure(data: Path, pattern: str | None, name_of_model: str) -> None:
    if not are_installed():
        raise SystemExit(f"This {MISSING}.")
    pages = altcha_pages() | django_pages() | real_pages(data)
    for name in TESTS if pattern is None else DEVELOPMENT:
        pages |= own_pages(name)
    local, chosen, rule = map(load_model, ("local", name_of_model, "rule"))
    found: dict[tuple[str, str], list[bool]] = defaultdict(list)
    with serve(partial(respond, pages)) as origin:
        async with chosen, BrowserRuntime(allow_origins=[origin]) as browser:
            for name, page in pages.items():
                if not re.search(pattern or "", name):
                    continue
                seen = await browser.navigate(f"{origin}/{name}")
                for model in (chosen, rule):
                    says = await finds_challenge(model, local, seen)
                    found[name.split("/")[0], model.name].append(says)
                    if model is chosen and says != page.has_challenge and not name.startswith(TESTS):
                        print("false alarm" if says else "missed", name, flush=True)
    for (group, name), flags in sorted(found.items()):
        print(f"{group}, flagged by {name}: {rate(sum(flags), len(flags))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "pattern", nargs="?", help="picks development pages by name, and leaves the tests out"
    )
    parser.add_argument("--model", default="local")
    arguments = parser.parse_args()
    asyncio.run(measure(arguments.data, arguments.pattern, arguments.model))


if __name__ == "__main__":
    main()
