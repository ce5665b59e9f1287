"""Times s1a against other browser agents: python -m evals.speed.run. See docs/benchmarks.md."""

import argparse
import contextlib
import os
import platform
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil  # type: ignore[import-untyped]

from evals.markers import between_markers
from evals.packages import PEERS, install_peer
from evals.speed import chart, load, report, results, site, versus
from evals.speed.contenders import S1A, all_contenders
from evals.speed.processes import ROOT, ContenderError
from evals.speed.race import Plan, tell
from s1a.decisions.local import download
from s1a.errors import S1aError, SetupError, UsageError
from s1a.loopback import serve
from s1a.runtime.chromium import find_chromium
from s1a.settings import load_settings

_AGAINST_PEERS: dict[str, Callable[[Plan], results.Result]] = {
    "walk": versus.walk,
    "form": versus.form,
    "docs": versus.docs,
    "render": versus.render,
    "cold": versus.cold,
}
SCENARIOS = _AGAINST_PEERS | {
    "links": load.links,
    "steps": load.steps,
    "soak": load.soak,
    "agents": load.agents,
    "hung": load.hung,
}


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return _run(options)
    except S1aError as error:
        tell(str(error))
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        tell("Interrupted; the scenarios that had ended are stored.")
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m evals.speed.run", description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="SCENARIO", help=f"of {', '.join(SCENARIOS)}")
    parser.add_argument(
        "--peers", nargs="+", metavar="PEER", help=f"of {', '.join(all_contenders())}; s1a always runs"
    )
    counts = parser.add_mutually_exclusive_group()
    counts.add_argument("--rounds", type=int, metavar="N", help="instead of each scenario's own count")
    counts.add_argument("--quick", action="store_true", help="tiny counts, to see that everything works")
    parser.add_argument("--seed", type=int, default=0, help="of the walk and the order of turns")
    parser.add_argument("--publish", action="store_true", help="write the results into the repository")
    return parser


def _run(options: argparse.Namespace) -> int:
    if sys.platform == "win32":
        raise SetupError("The benchmark does not run on Windows; use Linux or macOS.")
    if options.rounds is not None and options.rounds < 1:
        raise UsageError("--rounds leaves nothing to measure; give 1 or more.")
    if options.publish and options.quick:
        raise UsageError("--quick measures too little to publish; leave one of the two out.")
    scenarios = _chosen(options.only, SCENARIOS, "scenario")
    peers = _chosen(options.peers, all_contenders(), "peer") if _AGAINST_PEERS.keys() & set(scenarios) else []
    contenders = [one for name, one in all_contenders().items() if name in (S1A, *peers)]
    file = (
        ROOT / "evals/speed/results.json" if options.publish else load_settings().home / "speed/results.json"
    )
    stored = results.load(file)
    if {"walk", "docs"} & set(scenarios):
        site.library()
    for encoder_file in (download.NETWORK, download.TOKENIZER):
        download.fetch(encoder_file)
    for package in dict.fromkeys(one.package for one in contenders if one.package):
        install_peer(package)
    ended = {}
    with serve(site.respond) as origin:
        plan = Plan(origin, contenders, options.seed, options.rounds, options.quick)
        for name in scenarios:
            tell(f"Running {name}")
            began = time.monotonic()
            try:
                stored[name] = ended[name] = replace(SCENARIOS[name](plan), setting=_setting(plan))
            except ContenderError as error:
                tell(f"  {error}")
                continue
            tell(f"  took {time.monotonic() - began:.0f} s")
            _store(file, {name: stored[name] for name in SCENARIOS if name in stored}, options.publish)
    if ended:
        print(report.markdown(ended))
        tell(f"Results: {file}")
    if broken := [name for name in scenarios if name not in ended]:
        tell(f"Not measured, for the reasons above: {', '.join(broken)}.")
    return 1 if broken else 0


def _chosen(given: list[str] | None, known: Collection[str], kind: str) -> list[str]:
    names = [name for each in given for name in each.split(",") if name] if given else list(known)
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f'There is no {kind} "{unknown[0]}"; choose from {", ".join(known)}.')
    return [name for name in known if name in names]


def _store(file: Path, stored: dict[str, results.Result], publish: bool) -> None:
    results.save(file, stored)
    picture = ROOT / "docs/speed.svg" if publish else file.with_name("speed.svg")
    picture.write_text(chart.svg(stored), encoding="utf-8")
    if publish:
        document = ROOT / "docs/benchmarks.md"
        tables = f"![The median times in the tables below, as bars](speed.svg)\n\n{report.markdown(stored)}"
        text = between_markers(document.read_text(encoding="utf-8"), tables)
        document.write_text(text, encoding="utf-8")


def _setting(plan: Plan) -> dict[str, Any]:
    chromium = subprocess.run([find_chromium(), "--version"], capture_output=True, text=True, check=False)
    packages = dict.fromkeys(PEERS[one.package].requirement for one in plan.contenders if one.package)
    versions = [f"s1a {version('s1a')}", f"Python {platform.python_version()}", *packages]
    gigabytes = psutil.virtual_memory().total / 2**30
    return {
        "date": f"{datetime.now(UTC):%Y-%m-%d}",
        "machine": f"{_processor()}, {os.cpu_count()} cores, {gigabytes:.0f} GB, {platform.system()}",
        "memory": f"{'PSS' if psutil.LINUX else 'RSS'} of the process tree",
        "versions": ", ".join([" ".join(chromium.stdout.split()[:3]).removesuffix(" built"), *versions]),
        "seed": plan.seed,
    }


def _processor() -> str:
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()


def _interrupt(number: int, frame: object) -> None:
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_IGN)  # a second one would cut the clearing up short
    raise KeyboardInterrupt


if __name__ == "__main__":
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    sys.exit(main())
