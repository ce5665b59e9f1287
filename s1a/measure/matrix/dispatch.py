"""Hands a matrix's episodes to its workers. Only this side writes, so none is stored twice."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from s1a.errors import SetupError
from s1a.measure.matrix.bench import Order, failed
from s1a.measure.matrix.browse_tasks import BrowseTask
from s1a.measure.matrix.plan import Job, Plan
from s1a.measure.matrix.store import Store
from s1a.measure.matrix.workers import Crew, Worker, WorkerLostError

_MOST_DEATHS = 3
_INTERRUPTION_SECONDS = 0.01


class Dispatcher:
    def __init__(self, crew: Crew, browsers: Sequence[str], tell: Callable[[str], object]) -> None:
        self._crew, self._browsers, self._tell = crew, browsers, tell
        self._workers: dict[int, Worker] = {}
        self._deaths: Counter[Job] = Counter()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await asyncio.gather(*map(self._dismiss, list(self._workers)))

    async def survey(self, plan: Plan) -> Plan:
        """Asks a worker, since on a cluster it is the nodes that need the keys and extras."""
        try:
            surveyed: Plan = await (await self._worker(0)).call("survey", plan)
        except WorkerLostError as loss:
            raise SetupError(
                f"A worker died while loading the models and environments ({loss}); try each with `s1a play`."
            ) from None
        return surveyed

    async def play(
        self, store: Store, tasks: Mapping[str, Sequence[BrowseTask]], on_stored: Callable[[Job], object]
    ) -> None:
        """Plays what the store lacks."""
        matrix = store.matrix
        waiting: asyncio.PriorityQueue[tuple[int, Job]] = asyncio.PriorityQueue()
        for place, job in enumerate(matrix.plan.jobs()):
            if job not in matrix.episodes:
                waiting.put_nowait((place, job))

        async def work(lane: int) -> None:
            """Returns only if it stored the last episode: until then, another lane's may come back."""
            while not matrix.is_complete:
                await self._worker(lane)  # first, or an episode could wait for a CPU that never comes
                place, job = await waiting.get()
                task = tasks[job.env][job.seed] if job.env in tasks else None
                outcome = await self._attempt(lane, Order(matrix.plan, job, task, matrix.directory))
                if outcome is None:
                    waiting.put_nowait((place, job))
                    continue
                if outcome["error"]:  # Ctrl-C reaches a browser too, and that is no failure of the model's
                    await asyncio.sleep(_INTERRUPTION_SECONDS)
                store.add(job, outcome)
                on_stored(job)
                await asyncio.sleep(0)  # an episode in this process may never have yielded to a signal

        lanes = [asyncio.ensure_future(work(lane)) for lane in range(min(self._crew.size, waiting.qsize()))]
        try:
            if lanes:
                ended, _ = await asyncio.wait(lanes, return_when=asyncio.FIRST_COMPLETED)
                for each in ended:
                    each.result()
        finally:
            for each in lanes:
                each.cancel()
            await asyncio.gather(*lanes, return_exceptions=True)

    async def _attempt(self, lane: int, order: Order) -> dict[str, Any] | None:
        """None if the episode is to be played again."""
        worker, job, was_alive = self._workers[lane], order.job, False
        try:
            if self._deaths[job]:  # a worker that died while idle must not count against it
                await worker.call("ping")
            was_alive = True
            outcome: dict[str, Any] = await worker.call("play", order)
        except WorkerLostError as loss:
            self._deaths[job] += was_alive
            await self._dismiss(lane)
            if self._deaths[job] >= _MOST_DEATHS:
                return failed(order.plan, job, f"{_MOST_DEATHS} workers died playing it ({loss}).")
            self._tell(f"A worker died ({loss}); {job.env}, {job.model}, seed {job.seed} goes to another.")
            return None
        return outcome

    async def _worker(self, lane: int) -> Worker:
        losses = 0
        while lane not in self._workers:
            browser = self._browsers[lane % len(self._browsers)] if self._browsers else None
            self._workers[lane] = self._crew.hire(browser)
            try:
                await self._workers[lane].call("ping")
            except WorkerLostError as loss:
                await self._dismiss(lane)
                if (losses := losses + 1) == _MOST_DEATHS:
                    raise SetupError(
                        f"Workers die as they start ({loss}); check that s1a is installed where they run."
                    ) from None
        return self._workers[lane]

    async def _dismiss(self, lane: int) -> None:
        await self._workers.pop(lane).dismiss()
