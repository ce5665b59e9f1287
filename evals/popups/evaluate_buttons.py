"""Scores `popup-button` on the held-out public buttons.

python -m evals.popups.evaluate_buttons DATA [MODEL]
"""

import asyncio
import random
import statistics
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import s1a.agent.popups  # noqa: F401 - registers the rule
from evals.obstacles import rate
from evals.popups.buttons import PUBLIC_LABEL, TEST_FOLDS, load_buttons
from s1a import load_model
from s1a.decisions.items import about
from s1a.decisions.model import DecisionModel

_BUTTONS_A_REQUEST = 20


async def predictions(model: DecisionModel, texts: Sequence[str]) -> list[dict[str, float]]:
    question = model.policies.get("popup-button").question()
    items = {f"i{at}": {"name": text} for at, text in enumerate(texts)}
    answers = await model.decide({"items": items}, {key: about(key, question) for key in items})
    said = []
    for key in items:
        shares: dict[str, float] = {}
        for name, share in answers[key].probabilities.items():
            shares[PUBLIC_LABEL.get(name, name)] = shares.get(PUBLIC_LABEL.get(name, name), 0) + share
        said.append(shares)
    return said


def f1_by_label(pairs: Sequence[tuple[str, str]]) -> dict[str, float]:
    true, said = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    right = Counter(a for a, b in pairs if a == b)
    return {label: 2 * right[label] / (true[label] + said[label]) for label in sorted(true)}


def macro_f1(pairs: Sequence[tuple[str, str]]) -> float:
    return statistics.fmean(f1_by_label(pairs).values())


async def main(data: str, chosen: str = "local") -> None:
    test = [button for button in load_buttons(Path(data)) if button.fold in TEST_FOLDS]
    rng = random.Random(0)
    for name in (chosen, "rule"):
        shares = []
        async with load_model(name) as model:
            for start in range(0, len(test), _BUTTONS_A_REQUEST):
                shares += await predictions(
                    model, [each.text for each in test[start : start + _BUTTONS_A_REQUEST]]
                )
        said = [max(each, key=each.__getitem__) for each in shares]
        pairs = [(button.label, guess) for button, guess in zip(test, said, strict=True)]
        draws = sorted(macro_f1(rng.choices(pairs, k=len(pairs))) for _ in range(400))
        accepts = [guess for label, guess in pairs if label == "accept"]
        print(f"{name}, macro-F1: {macro_f1(pairs):.3f} ({draws[10]:.3f} to {draws[-11]:.3f})")
        print(f"{name}, F1:", {label: round(f1, 3) for label, f1 in f1_by_label(pairs).items()})
        print(f"{name}, right:", rate(sum(a == b for a, b in pairs), len(pairs)))
        print(f"{name}, accept taken for reject:", rate(accepts.count("reject"), len(accepts)))
        policy = model.policies.get("popup-button")
        lead, most = (policy.threshold(key, name) for key in ("lead", "most_accept"))
        for label in ("accept", "reject"):
            own = [each for button, each in zip(test, shares, strict=True) if button.label == label]
            pressed = sum(each["reject"] - each["accept"] >= lead and each["accept"] <= most for each in own)
            print(f"{name}, {label} that the agent would press as a refusal:", rate(pressed, len(own)))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
