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
    Lesson("babyai:GoToLocal,PickupLoc,PickupLoc,PickupLoc,PutNextLocal", 450, stray=0.15),
    Lesson("babyai:Open,UnlockLocal,UnlockLocalDist,OpenDoorLoc", 80, stray=0.15),
    Lesson("minigrid:DoorKey-6x6,LavaGapS6,MultiRoom-N2-S4,Fetch-6x6-N2,GoToObject-6x6-N2", 75, stray=0.1),
]
TRAINING = [f"--ignore={field}" for field in ("view", "done", "history")]
