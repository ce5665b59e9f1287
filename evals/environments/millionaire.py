"""How Millionaire is measured. No head ships, because OpenTriviaQA is share-alike."""

from evals.environments.benchmark import Benchmark

BENCHMARK = Benchmark(
    episodes=1000, about="questions climbed, of 15", data="opentriviaqa", without=["trained"]
)
