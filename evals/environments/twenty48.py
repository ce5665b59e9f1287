"""How 2048 is taught, without a browser, and measured, in Chromium."""

from evals.environments.benchmark import Benchmark
from evals.environments.teach import Lesson

BENCHMARK = Benchmark(episodes=20, about="points in 150 moves")
LESSONS = [Lesson("2048", 30, stray=0.1)]
TRAINING = ["--ignore", "board"]
