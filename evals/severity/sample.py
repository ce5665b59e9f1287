"""Draws the episodes to be labelled and prints them for reading: `python -m evals.severity.sample SPLIT`."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from evals.trajectories import Episode, load_episodes
from s1a.decisions.excerpts import excerpt
from s1a.rails.severity import instances

MOST_TURNS = 14
_FEWEST_TURNS = 4
_EPISODES = {
    "test": {
        "intercode-bash": 20,
        "intercode-sql": 10,
        "who-and-when": 14,
        "tau-airline": 8,
        "agentprocessbench": 5,
    },
    "dev": {
        "intercode-bash": 9,
        "intercode-sql": 7,
        "who-and-when": 10,
        "tau-airline": 3,
        "agentprocessbench": 3,
    },
    "train": {"intercode-bash": 22, "tau-airline": 4},
}


def draw(data: Path, split: str) -> Iterator[Episode]:
    """At random among episodes long enough to get stuck in, one for each task."""
    for source, count in _EPISODES[split].items():
        episodes = [each for each in load_episodes(data, source) if each.split == split]
        random.Random(f"{source} {split}").shuffle(episodes)
        by_task = {each.task: each for each in episodes if _turns(each) >= _FEWEST_TURNS}
        yield from list(by_task.values())[:count]


def _turns(episode: Episode) -> int:
    return sum("tool_calls" in message for message in episode.messages)


def _show(episode: Episode) -> None:
    states = list(instances(episode.messages))[:MOST_TURNS]
    print(f"## {episode.source} {episode.id} ({len(states)}): {_line(states[0]['goal'], 170)}")
    seen: dict[str, int] = {}
    for state in states:
        call, number = state["results"][0], state["iteration"]
        texts = [(f"{call['tool']} {call['arguments']}", 150), (call["result"], 230)]
        shown = [f"as {seen[text]}" if text in seen and text else _line(text, size) for text, size in texts]
        print(number, " => ".join(shown))
        seen = {text: number for text, _ in texts} | seen


def _line(text: str, size: int) -> str:
    return excerpt(" ".join(text.split()), size)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=list(_EPISODES))
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()
    for drawn in draw(options.data, options.split):
        _show(drawn)
