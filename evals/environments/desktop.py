"""The 20 bundled desktop tasks. No head is trained for them: `pick` and its fellows are the browser's."""

from evals.environments.benchmark import Benchmark

BENCHMARK = Benchmark(episodes=20, about="tasks done, by the browser's heads")
