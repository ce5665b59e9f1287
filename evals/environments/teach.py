"""Trains an environment's bundled head again, with `s1a play --teach` and `s1a train` alone.

The environment's file in this folder declares `LESSONS`, and may declare `TRAINING`: more for `s1a train`.
"""

import argparse
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from evals.environments.benchmark import declared, module_of, s1a
from s1a.measure.policy_folder import WEIGHTS_FILE
from s1a.resources import resource_dir


@dataclass(frozen=True)
class Lesson:
    env: str
    episodes: int
    stray: float = 0
    """The share of moves that are made at random."""
    max_steps: int = 150


def teach(name: str) -> None:
    recipe = module_of(name)
    with tempfile.TemporaryDirectory() as scratch:
        rows, seed = Path(scratch, "lessons.jsonl"), 0
        for lesson in recipe.LESSONS:
            series = ["--episodes", lesson.episodes, "--seed", seed, "--stray", lesson.stray]
            series += ["--max-steps", lesson.max_steps]
            s1a("play", lesson.env, "--teach", rows, "--model", "random", *series)
            seed += lesson.episodes
        result = s1a("train", name, "--data", rows, "--out", scratch, *getattr(recipe, "TRAINING", ()))
        for file in ("policy.toml", WEIGHTS_FILE):
            shutil.copyfile(Path(scratch, name, file), resource_dir("policies") / name / file)
    print(f"{name}: {result['design']}, from {result['cases']['training']:,} turns.")
    print(f"It agrees with the expert on {result['accuracy']:.1%} of {result['n']:,} held-out turns.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env", choices=declared(), metavar="ENV")
    name = parser.parse_args().env
    if not hasattr(module_of(name), "LESSONS"):
        parser.error(f"{name} has another recipe; its policy's card names it")
    teach(name)


if __name__ == "__main__":
    main()
