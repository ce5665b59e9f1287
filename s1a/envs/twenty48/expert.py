"""The teacher of 2048: expectimax over every new tile and the slide after it."""

import statistics

from s1a.envs.twenty48.game import Board, empty_cells, shape_of, slides, with_tile

_WORTH = {"empty": 3.0, "pairs": 1.5, "gaps": -0.6, "disorder": -1.5, "cornered": 4.0}
_LOST = -500.0
_AS_GOOD = 0.3


def best_slides(board: Board) -> list[str]:
    worths = {direction: _expected(after) for direction, (after, _) in slides(board).items()}
    return [direction for direction, worth in worths.items() if worth >= max(worths.values()) - _AS_GOOD]


def _expected(board: Board) -> float:
    return statistics.fmean(
        0.9 * _best(with_tile(board, place, 2)) + 0.1 * _best(with_tile(board, place, 4))
        for place in empty_cells(board)
    )


def _best(board: Board) -> float:
    shapes = (shape_of(after) for after, _ in slides(board).values())
    return max((sum(_WORTH[name] * shape[name] for name in _WORTH) for shape in shapes), default=_LOST)
