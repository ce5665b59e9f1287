"""The held-out public cookie buttons on any backend: python -m evals.results.buttons MODEL DATA"""

import asyncio
import sys
from pathlib import Path

from evals.obstacles import rate
from evals.popups.buttons import TEST_FOLDS, load_buttons
from evals.popups.evaluate_buttons import predictions
from s1a import load_model
from s1a.measure.metrics import macro_f1_figure
from s1a.measure.tables import cells

_BUTTONS_A_REQUEST = 20


async def main(name: str, data: str) -> None:
    test = [button for button in load_buttons(Path(data)) if button.fold in TEST_FOLDS]
    said = []
    async with load_model(name) as model:
        for start in range(0, len(test), _BUTTONS_A_REQUEST):
            texts = [button.text for button in test[start : start + _BUTTONS_A_REQUEST]]
            said += [max(shares, key=shares.__getitem__) for shares in await predictions(model, texts)]
    pairs = [(button.label, guess) for button, guess in zip(test, said, strict=True)]
    accepts = [guess for label, guess in pairs if label == "accept"]
    print("macro-F1:", *cells(macro_f1_figure(pairs)).values())
    print("right:", rate(sum(label == guess for label, guess in pairs), len(pairs)))
    print("accept taken for reject:", rate(accepts.count("reject"), len(accepts)))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
