"""How WikiGame is measured as an environment. Its head's recipe is in evals/wikigame."""

from evals.environments.benchmark import Benchmark

BENCHMARK = Benchmark(episodes=500, about="games won", data="wikispeedia")
