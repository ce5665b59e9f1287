"""How the ticket queues are measured. Run as a module, it trains the `bank-ticket` head again."""

import argparse
import shutil
import tempfile
from pathlib import Path

from evals.environments.benchmark import Benchmark, s1a
from s1a.envs.tickets import BANK_TICKET
from s1a.measure.policy_folder import WEIGHTS_FILE
from s1a.rails.branches.intent import TICKET
from s1a.resources import resource_dir

BENCHMARK = Benchmark(episodes=3080, about="Banking77 queries routed rightly", data="banking77")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="Banking77's training split")
    parser.add_argument("--label", default="intent", help="its column of answers")
    arguments = parser.parse_args()
    # Under the name `ticket`, since the bundled `bank-ticket` would lend its own options and thresholds.
    with tempfile.TemporaryDirectory() as scratch:
        result = s1a("train", TICKET, "--data", arguments.data, "--label", arguments.label, "--out", scratch)
        folder = resource_dir("policies") / BANK_TICKET
        folder.mkdir(exist_ok=True)
        for file in ("policy.toml", WEIGHTS_FILE):
            shutil.copyfile(Path(scratch, TICKET, file), folder / file)
    print(f"{BANK_TICKET}: {result['design']}, from {result['cases']['training']:,} queries.")
    print(f"It routes {result['accuracy']:.1%} of {result['n']:,} held-out training queries rightly.")


if __name__ == "__main__":
    main()
