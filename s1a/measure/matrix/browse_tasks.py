"""A list of browse tasks as a row of a matrix: each task is an episode, which scores 1 or 0."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from s1a.agent.actions import Result
from s1a.agent.episode import EpisodeResult
from s1a.agent.run import Setup
from s1a.agent.run_log import read_log
from s1a.envs.task_rows import goal_in, text_in, values_in
from s1a.jiuwen.harness import run_task
from s1a.rails.permissions import Permissions
from s1a.rows import Row
from s1a.runtime.remote import fresh_browser


@dataclass(frozen=True)
class BrowseTask:
    url: str
    goal: str
    expected: str
    values: Mapping[str, str]

    @classmethod
    def from_row(cls, row: Row) -> Self:
        url = Permissions().address(text_in(row, "url", is_required=True))
        return cls(url, goal_in(row), text_in(row, "expected"), values_in(row))

    def is_met_by(self, result: Result) -> bool:
        """With nothing expected, there is only the agent's word."""
        wanted = " ".join(self.expected.casefold().split())
        places = [result.answer or "", result.title, result.url if "/" in wanted else ""]
        # Whole words and numbers, so that neither 19 nor 9.50 passes for 9.
        before = r"(?<!\w)(?<!\d[.,])" if wanted[:1].isalnum() else ""
        after = r"(?!\w|[.,]\d)" if wanted[-1:].isalnum() else ""
        pattern = re.compile(before + re.escape(wanted) + after)
        return result.status == "done" and any(pattern.search(" ".join(p.casefold().split())) for p in places)

    async def play(self, seed: int, setup: Setup, harness: str, browser: str | None) -> dict[str, Any]:
        log = setup.log
        assert log is not None
        async with fresh_browser(browser) as runtime:
            started = time.perf_counter()
            setup = replace(setup, start_url=self.url, values=self.values)
            result = await run_task(harness, setup, runtime, self.goal)
            seconds = round(time.perf_counter() - started, 4)
        episode = EpisodeResult(
            seed=seed,
            score=float(self.is_met_by(result)),
            steps=len(result.steps),
            decisions=sum(record["event"] == "decision" for record in read_log(log.directory)),
            seconds=seconds,
            cost_usd=result.usage["cost_usd"],
            error=result.reason if result.status == "error" else None,
        )
        ending = {key: getattr(result, key) for key in ("status", "reason", "url", "answer", "run_dir")}
        return {**episode.to_json(), "goal": self.goal, **ending}
