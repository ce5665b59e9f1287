"""Joins the stored labels with the turns that they refer to."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evals.trajectories import Episode, load_episodes
from s1a.rails.severity import LEVELS, instances

_FILE = Path(__file__).parent / "labels.tsv"
_LEVEL_OF = {name[0]: level for level, name in enumerate(LEVELS)}
BLOCKED = LEVELS.index("blocked")


@dataclass(frozen=True)
class LabelledRun:
    source: str
    task: str
    states: list[dict[str, Any]]
    levels: list[int]


def labelled_runs(data: Path, split: str) -> list[LabelledRun]:
    lines = _FILE.read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t")[1:] for line in lines if line.startswith(f"{split}\t")]
    episodes: dict[tuple[str, str], Episode] = {
        (source, episode.id): episode
        for source in {row[0] for row in rows}
        for episode in load_episodes(data, source)
        if episode.split == split
    }
    runs = []
    for source, name, letters in rows:
        episode = episodes[source, name]
        states = list(instances(episode.messages))[: len(letters)]
        levels = [_LEVEL_OF[letter] for letter, _ in zip(letters, states, strict=True)]
        runs.append(LabelledRun(source, episode.task, states, levels))
    return runs
