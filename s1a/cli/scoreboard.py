"""Shows a WikiGame as it is played: each pick of a single game, or the progress of a series."""

import statistics
import sys
from typing import Any, Self

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from s1a.cli.terminal import bar, count, show, tell
from s1a.envs.wikigame.player import GameResult, Move
from s1a.measure.intervals import mean_interval, wilson

_TITLE_WIDTH = 28


class Scoreboard:
    def __init__(self, total: int, *, to_stdout: bool) -> None:
        self._total = total
        self._say = show if to_stdout else tell
        self._games: list[GameResult] = []
        self._target = ""
        self._clicks = 0
        self._progress = Progress(
            *Progress.get_default_columns(),
            MofNCompleteColumn(),
            console=Console(stderr=True),
            transient=True,
            disable=total == 1 or not sys.stderr.isatty(),
        )
        self._task = self._progress.add_task("Playing", total=total)

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        if not self._progress.disable:  # stopping a disabled one prints an empty line
            self._progress.stop()

    def begin(self, start: str, target: str) -> None:
        self._target, self._clicks = target, 0
        if self._total == 1:
            self._say(f"WikiGame: {start} → {target}")

    def moved(self, page: str, move: Move) -> None:
        self._clicks += 1
        if self._total > 1:
            return
        if move.probability is not None:
            why = f"{bar(move.probability)} p={move.probability:.2f} {move.ms:6.1f} ms"
        else:
            why = "the target is linked" if move.link else "no new link here"
        self._say(f"{self._clicks:3}. {move.link or '(back)':<{_TITLE_WIDTH}} {why}")

    def end(self, game: GameResult) -> None:
        self._games.append(game)
        played, won = len(self._games), sum(game.won for game in self._games)
        self._progress.update(self._task, completed=played, description=f"{won} won")
        if self._progress.disable and self._total > 1 and played % max(1, self._total // 20) == 0:
            tell(f"{played}/{self._total} played, {won} won")

    def summary(self) -> dict[str, Any]:
        clicks = [game.clicks for game in self._games if game.won]
        times = [ms for game in self._games for ms in game.decision_ms]
        return {
            "games": len(self._games),
            "wins": len(clicks),
            "win_rate": len(clicks) / len(self._games),
            "win_rate_ci95": wilson(len(clicks), len(self._games)),
            "mean_clicks": statistics.fmean(clicks) if clicks else None,
            "mean_clicks_ci95": mean_interval(clicks),
            "decisions": len(times),
            "median_decision_ms": round(statistics.median(times), 2) if times else None,
        }

    def results(self) -> list[dict[str, Any]]:
        fields = ("start", "target", "won", "clicks", "path")
        return [{name: getattr(game, name) for name in fields} for game in self._games]

    def show_summary(self) -> None:
        if self._total == 1:
            game = self._games[0]
            show(f"{'Won in' if game.won else 'Lost after'} {count(game.clicks, 'click')}.")
            return
        figures = self.summary()
        low, high = figures["win_rate_ci95"]
        won = f"Won {figures['wins']} of {figures['games']}: {figures['win_rate']:.1%}"
        show(f"{won} (95%: {low:.1%} to {high:.1%})")
        if figures["mean_clicks_ci95"]:
            low, high = figures["mean_clicks_ci95"]
            show(f"Clicks a win: {figures['mean_clicks']:.2f} (95%: {low:.2f} to {high:.2f})")
        if figures["decisions"]:
            show(f"Median decision: {figures['median_decision_ms']:.1f} ms, of {figures['decisions']:,}")
