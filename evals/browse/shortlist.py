"""Measures what the cheap first stage of `next-link` and `goal-met` loses, on generated sites.

python -m evals.browse.shortlist
"""

import argparse
import json
import random

from evals.browse.sites import Site
from s1a.decisions.local.browsing.goal_matcher import SHORTLIST, GoalMatcher
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import load_weights
from s1a.measure.intervals import wilson
from s1a.resources import resource_dir


def measure(sites: int, seed: int) -> dict[str, list[bool]]:
    """Whether it kept the encoder's best link, the right link, and a page that the encoder takes."""
    links, pages = (
        GoalMatcher(load_weights(resource_dir("policies") / name / "head.npz"), shared_encoder())
        for name in ("next-link", "goal-met")
    )
    draw = random.Random(seed)
    kept: dict[str, list[bool]] = {"best link": [], "right link": [], "met page": []}
    for site in (Site(draw, None) for _ in range(sites)):
        for target in draw.sample(list(site.home.walk())[1:], 3):
            template, subjects = site.goal(target)
            goal = template.format(*subjects)
            (rough, exact), outline = pages.readings(goal), site.outline(target)
            if pages.page_odds(exact, outline) > 0:
                kept["met page"].append(pages.ruled_out(rough, outline) is None)
            way = target.way()
            for page in way[1:]:
                offered = site.links(page, way)
                if len(offered) <= SHORTLIST:
                    continue
                addresses = {name: address for name, (address, _) in offered.items()}
                rough, exact = links.readings(goal)
                best, read = links.shortlist(rough, addresses)[1], links.link_odds(exact, addresses)
                kept["best link"].append(max(read, key=read.__getitem__) in best)
                kept["right link"].append(any(offered[name][1] in way[: way.index(page)] for name in best))
    return kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    figures = {
        name: {"kept": sum(each), "of": len(each), "ci95": wilson(sum(each), len(each))}
        for name, each in measure(arguments.sites, arguments.seed).items()
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
