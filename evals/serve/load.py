"""Many clients at once on every route: `python -m evals.serve.load [--clients 50] [--seconds 60]`.

Each request has a right answer of its own, so a reply that went to another client counts as wrong.
"""

import argparse
import asyncio
import itertools
import json
import subprocess
import sys
import time
from collections import Counter
from typing import Any

import httpx
import openai
import typesafe_sdk

from evals.serve import prompts

_TEAMS = {"billing": "Payments and refunds", "tech": "Bugs and crashes"}
_TICKETS = [("I want a refund of my payment.", "billing"), ("The app crashes at start.", "tech")]
_THINGS = ["Mug", "Book", "Pillow", "Vase"]
_ACTIONS = prompts.household_actions(_THINGS, ["Shelf", "Sofa", "CounterTop"])
_DOCS = """
!stop: Halt whatever is running.
!collectBlocks: Gather the closest blocks of one type.
Params:
type: (string) The block type to collect.
num: (number) The number of blocks to collect.
"""
_TIMER = {"type": "object", "properties": {"minutes": {"type": "integer"}}, "required": ["minutes"]}
_TOOLS: Any = [
    {"type": "function", "function": {"name": "get_news", "description": "Read today's headlines."}},
    {
        "type": "function",
        "function": {"name": "set_timer", "description": "Start a timer.", "parameters": _TIMER},
    },
]


class Client:
    """Each method makes the request with that number, and tells whether the reply was its own."""

    def __init__(self, url: str, chat: openai.AsyncOpenAI, typesafe: Any, http: httpx.AsyncClient) -> None:
        self._url, self._chat, self._typesafe, self._http = url, chat, typesafe, http

    async def tools(self, number: int) -> bool:
        reply = await self._chat.chat.completions.create(model="s1a", messages=_timer(number), tools=_TOOLS)
        calls: Any = reply.choices[0].message.tool_calls or ()
        return [json.loads(call.function.arguments) for call in calls] == [{"minutes": number}]

    async def stream(self, number: int) -> bool:
        chunks = await self._chat.chat.completions.create(
            model="s1a", messages=_timer(number), tools=_TOOLS, stream=True
        )
        calls: Any = [call async for chunk in chunks for call in chunk.choices[0].delta.tool_calls or ()]
        return "".join(call.function.arguments for call in calls) == json.dumps({"minutes": number})

    async def mindcraft(self, number: int) -> bool:
        request = prompts.mindcraft_request(_DOCS, [("user", f"zed: collect {number} dirt")])
        reply = await self._chat.chat.completions.create(**request)
        return bool(reply.choices[0].message.content == f'!collectBlocks("dirt", {number})')

    async def embodied(self, number: int) -> bool:
        prompt, right = _chore(number)
        reply = await self._chat.chat.completions.create(**prompts.embodied_request(prompt))
        return bool(json.loads(reply.choices[0].message.content)["executable_plan"] == [right])

    async def process(self, number: int) -> bool:
        prompt, right = _chore(number)
        reply = await self._http.post(
            f"{self._url}/process", data={"sentence": prompt}, files={"image": b"png"}
        )
        return bool(json.loads(reply.raise_for_status().json()["response"])["executable_plan"] == [right])

    async def systemone(self, number: int) -> bool:
        ticket, team = _TICKETS[number.bit_count() % 2]
        question = {"type": "choice", "instructions": "Which team should handle this?", "criteria": _TEAMS}
        reply = await self._typesafe.system_one(f"{ticket} Case {number}.", {f"q{number}": question})
        return {key: answer.choice for key, answer in reply.answers.items()} == {f"q{number}": team}


def _timer(number: int) -> Any:
    return [{"role": "user", "content": f"Set a timer for {number} minutes."}]


def _chore(number: int) -> tuple[str, dict[str, Any]]:
    thing, turn = _THINGS[number % len(_THINGS)], number // len(_THINGS) % len(_ACTIONS)
    actions, right = _ACTIONS[turn:] + _ACTIONS[:turn], f"find a {thing}"
    prompt = prompts.embodied_prompt(actions, f"Put the {thing.lower()} on the shelf")
    return prompt, {"action_id": actions.index(right), "action_name": right}


async def load(url: str, clients: int, seconds: float) -> dict[str, Any]:
    """No client retries, so a refusal, a timeout or a dropped connection counts as lost."""
    counts: Counter[str] = Counter()
    faults: list[str] = []
    numbers = itertools.count(1)
    async with (
        openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0, timeout=60) as chat,
        typesafe_sdk.AsyncTypeSafeClient(
            base_url=url, api_key="none", timeout=60, retry=typesafe_sdk.RetryPolicy(max_retries=0)
        ) as typesafe,
        httpx.AsyncClient(timeout=60) as http,
    ):
        client, end = Client(url, chat, typesafe, http), time.monotonic() + seconds
        routes = [
            client.tools,
            client.stream,
            client.mindcraft,
            client.embodied,
            client.process,
            client.systemone,
        ]

        async def keep_asking(first: int) -> None:
            for turn in itertools.count(first):
                route, number = routes[turn % len(routes)], next(numbers)
                try:
                    outcome, cause = "right" if await route(number) else "wrong", ""
                except Exception as error:  # any failure is a lost reply
                    outcome, cause = "lost", repr(error)
                counts.update([outcome, route.__name__])
                faults.extend([f"{route.__name__} {number}: {outcome} {cause}"] * (outcome != "right"))
                if time.monotonic() >= end:
                    return

        await asyncio.gather(*map(keep_asking, range(clients)))
    return {
        "clients": clients,
        "seconds": seconds,
        **{outcome: counts[outcome] for outcome in ("right", "wrong", "lost")},
        "by_route": {route.__name__: counts[route.__name__] for route in routes},
        "faults": faults[:10],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    command = [sys.executable, "-m", "s1a", "serve", "--port", "0", "--model", "local"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip() if server.stdout else ""
            if not url:
                sys.exit("The server did not start.")
            result = asyncio.run(load(url, options.clients, options.seconds))
        finally:
            server.terminate()
    print(json.dumps(result))
    sys.exit(bool(result["faults"]))


if __name__ == "__main__":
    main()
