"""How ALFWorld is taught and measured. Teaching finds the games by ALFWORLD_DATA."""

from evals.environments.benchmark import Benchmark
from evals.environments.teach import Lesson

BENCHMARK = Benchmark(episodes=134, about="unseen games won", data="alfworld")
# The teacher goes straight to a thing, so only the stray moves show a search that has failed so far.
LESSONS = [Lesson("alfworld:valid_train", 200, stray=0.4, max_steps=50)]
TRAINING = [f"--ignore={field}" for field in ("observation", "at")]
