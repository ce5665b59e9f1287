"""The rules of 2048. For one seed, `Game` deals the same tiles as fixtures/2048/game.js."""

from functools import cache
from itertools import pairwise
from typing import TypeAlias

Line: TypeAlias = tuple[int, ...]
Board: TypeAlias = tuple[Line, ...]
"""Rows from the top, with 0 for an empty cell."""

SIDE = 4
DIRECTIONS = ("left", "down", "right", "up")
SEEDS = 2**32


class Game:
    def __init__(self, seed: int) -> None:
        self.board: Board = ((0,) * SIDE,) * SIDE
        self.score = 0
        self._counter = seed
        self._add_tile()
        self._add_tile()

    def move(self, direction: str) -> None:
        board, points = slide(self.board, direction)
        if board != self.board:
            self.board = board
            self.score += points
            self._add_tile()

    def _add_tile(self) -> None:
        empty = empty_cells(self.board)
        place = empty[self._draw(len(empty))]
        self.board = with_tile(self.board, place, 2 if self._draw(10) else 4)

    def _draw(self, bound: int) -> int:
        """A counter through MurmurHash3's finaliser, which is short in JavaScript too."""
        self._counter = (self._counter + 0x9E3779B9) % SEEDS
        bits = (self._counter ^ self._counter >> 16) * 0x85EBCA6B % SEEDS
        bits = (bits ^ bits >> 13) * 0xC2B2AE35 % SEEDS
        return (bits ^ bits >> 16) % bound


def slide(board: Board, direction: str) -> tuple[Board, int]:
    """The board before its new tile comes, and the points won."""
    is_upright, way = direction in ("up", "down"), -1 if direction in ("right", "down") else 1
    slid = [_slide_line(line[::way]) for line in (_columns(board) if is_upright else board)]
    lines = tuple(line[::way] for line, _ in slid)
    return _columns(lines) if is_upright else lines, sum(points for _, points in slid)


def slides(board: Board) -> dict[str, tuple[Board, int]]:
    """Those that move a tile."""
    return {direction: slid for direction in DIRECTIONS if (slid := slide(board, direction))[0] != board}


def empty_cells(board: Board) -> list[tuple[int, int]]:
    return [(row, column) for row, line in enumerate(board) for column, tile in enumerate(line) if not tile]


def with_tile(board: Board, place: tuple[int, int], tile: int) -> Board:
    row, column = place
    return (*board[:row], (*board[row][:column], tile, *board[row][column + 1 :]), *board[row + 1 :])


def shape_of(board: Board) -> dict[str, int]:
    """What a player would notice about a board. Sizes are counted in doublings."""
    pairs, gaps, disorder = map(sum, zip(*map(_shape_of_line, (*board, *_columns(board))), strict=True))
    corners = (board[0][0], board[0][-1], board[-1][0], board[-1][-1])
    return {
        "empty": sum(line.count(0) for line in board),
        "pairs": pairs,
        "gaps": gaps,
        "disorder": disorder,
        "cornered": max(map(max, board)) in corners,
    }


def _columns(board: Board) -> Board:
    return tuple(zip(*board, strict=True))


@cache
def _slide_line(line: Line) -> tuple[Line, int]:
    tiles, merged, points = [tile for tile in line if tile], [], 0
    while tiles:
        tile = tiles.pop(0)
        if tiles[:1] == [tile]:
            tile += tiles.pop(0)
            points += tile
        merged.append(tile)
    return (*merged, *[0] * (SIDE - len(merged))), points


@cache
def _shape_of_line(line: Line) -> tuple[int, int, int]:
    ranks = [max(tile.bit_length() - 1, 0) for tile in line]
    gaps = [abs(one - other) for one, other in pairwise(rank for rank in ranks if rank)]
    rises = [other - one for one, other in pairwise(ranks)]
    disorder = min(sum(rise for rise in rises if rise > 0), -sum(rise for rise in rises if rise < 0))
    return gaps.count(0), sum(gaps), disorder
