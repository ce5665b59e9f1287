"""Environments for a matrix to play. Files in the folder $DICE_FOLDER say where they stall or die."""

import asyncio
import json
import os
import random
import signal
import time
from pathlib import Path

from s1a import Environment, Turn

DICE, MOODY = f"{__file__}:Dice", f"{__file__}:Moody"


class Dice(Environment):
    """Three throws of either of two dice."""

    episodes = 6
    lowest_score = -1

    def reset(self, seed):
        self.seed, self.draw, self.throws, self.score = seed, random.Random(seed), 0, 0
        return self.turn()

    def step(self, option):
        self.throws += 1
        self.score += self.draw.randint(1, 6 if option == "small die" else 12)
        return self.turn()

    def turn(self):
        options = ["small die", "large die"] if self.throws < 3 else []
        return Turn(
            f"Throw {self.throws} of game {self.seed}", options, "Throw the large one.", score=self.score
        )


class Moody(Dice):
    def step(self, option):
        print("Rattling the cup")
        folder = Path(os.environ.get("DICE_FOLDER", "/nonexistent"))
        if (folder / f"raise-{self.seed}").exists():
            raise RuntimeError("The die fell off the table")
        if (folder / f"die-{self.seed}").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        try:
            (folder / f"stall-{self.seed}").rename(folder / f"stalled-{os.getpid()}")
        except FileNotFoundError:
            return super().step(option)
        return self.stall()

    async def stall(self):
        await asyncio.sleep(600)


def figures(episodes):
    """What must not depend on who played an episode, or when."""
    return [{key: each[key] for key in each if key not in ("seconds", "run_dir")} for each in episodes]


def stored_jobs(run_dir):
    """From the raw lines, in which a doubled episode would show."""
    records = map(json.loads, (run_dir / "run.jsonl").read_bytes().splitlines())
    return [(each["env"], each["model"], each["seed"]) for each in records if each["event"] == "episode"]


def stalled_process(folder, parent):
    """Waits until an episode stalls, and gives the id of the process that plays it."""
    while not (marks := list(folder.glob("stalled-*"))):
        assert parent.poll() is None, parent.communicate()
        time.sleep(0.02)
    marks[0].unlink()
    return int(marks[0].name.removeprefix("stalled-"))
