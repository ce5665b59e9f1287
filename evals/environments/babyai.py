"""How BabyAI is taught and measured."""

from evals.environments.benchmark import Benchmark
from evals.environments.teach import Lesson
from s1a.envs.babyai import DEFAULT_LEVELS

# The baselines that lose take every step that a level allows, which is up to 576.
BENCHMARK = Benchmark(
    episodes=500,
    about="missions won",
    fewer={"zero-shot": 100, "random": 100},
    part_of=lambda seed: DEFAULT_LEVELS[seed % len(DEFAULT_LEVELS)],
)
LESSONS = [
    Lesson("babyai:GoToLocal,PickupLoc,PickupLoc,PickupLoc,PutNextLocal", 400, stray=0.15),
    Lesson("babyai:Open,UnlockLocal,UnlockLocalDist,OpenDoorLoc", 100, stray=0.15, max_steps=80),
    Lesson("babyai:GoTo,Pickup", 30, stray=0.1, max_steps=80),
    Lesson("minigrid:DoorKey-6x6,LavaGapS6,MultiRoom-N2-S4,Fetch-6x6-N2", 60, stray=0.1),
    Lesson("minigrid:GoToObject-6x6-N2,GoToDoor-6x6,KeyCorridorS3R2", 60, stray=0.1, max_steps=60),
]
TRAINING = [f"--ignore={field}" for field in ("view", "done", "history")]
