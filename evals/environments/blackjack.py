"""How Blackjack is taught and measured."""

from evals.environments.benchmark import Benchmark
from evals.environments.teach import Lesson

BENCHMARK = Benchmark(episodes=20_000, about="stakes won a hand")
LESSONS = [Lesson("blackjack", 6000, stray=0.3)]
