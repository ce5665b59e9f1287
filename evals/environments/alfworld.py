"""How ALFWorld is taught and measured. Teaching finds the games by ALFWORLD_DATA."""

from evals.environments.benchmark import Benchmark
from evals.environments.teach import Lesson

BENCHMARK = Benchmark(episodes=134, about="unseen games won", data="alfworld")
LESSONS = [Lesson("alfworld:valid_train", 200, stray=0.3, max_steps=50)]
# The head reads the parsed task. Given the sentences too, it learns the training rooms by heart.
TRAINING = [f"--ignore={field}" for field in ("goal", "observation", "at")]
