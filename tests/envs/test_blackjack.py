from collections import Counter
from functools import cache

import pytest

from s1a import load_model
from s1a.agent import series_log
from s1a.agent.run_log import read_log
from s1a.agent.series_log import SeriesLog
from s1a.envs.blackjack import Blackjack
from s1a.envs.blackjack.rule import basic_strategy
from s1a.envs.remembering import Remembering
from s1a.jiuwen.harness import seat

pytest.importorskip("gymnasium")

DECK = [*range(2, 12), 10, 10, 10]


def drawn(total, soft, card):
    total, aces = total + card, soft + (card == 11)
    while total > 21 and aces:
        total, aces = total - 10, aces - 1
    return total, bool(aces)


@cache
def standing(mine, total, soft):
    if total >= 17:
        return 1 if total > 21 else (mine > total) - (mine < total)
    return sum(standing(mine, *drawn(total, soft, card)) for card in DECK) / len(DECK)


@cache
def worths(total, soft, dealer):
    hands = [drawn(total, soft, card) for card in DECK]
    hitting = sum(max(worths(*hand, dealer).values()) if hand[0] <= 21 else -1 for hand in hands) / len(DECK)
    return {"hit": hitting, "stand": standing(total, dealer, dealer == 11)}


def test_the_rule_is_the_best_play_for_every_hand():
    hands = [(total, soft) for soft in (False, True) for total in range(12 if soft else 4, 22)]
    for total, soft in hands:
        for dealer in range(2, 12):
            worth = worths(total, soft, dealer)
            assert basic_strategy({"total": total, "soft": soft, "dealer": dealer}) == max(
                worth, key=worth.get
            )


async def test_the_head_scores_as_the_rule_does_on_the_same_hands():
    totals = []
    for name in ("local", "rule"):
        play = seat("direct", Remembering(load_model(name)), Blackjack(), SeriesLog())
        totals.append(sum([(await play(seed)).score for seed in range(50_000, 50_400)]))
    assert totals[0] == pytest.approx(totals[1], abs=4)


@pytest.mark.parametrize(("is_full", "resets"), [(False, range(2, 6)), (True, [20])])
async def test_a_long_series_logs_every_result_but_only_its_first_moves(monkeypatch, is_full, resets):
    monkeypatch.setattr(series_log, "MOST_MOVES", 5)
    log = SeriesLog(is_full=is_full)
    play = seat("direct", load_model("rule"), Blackjack(), log)
    for seed in range(20):
        await play(seed)
    events = Counter(record["event"] for record in read_log(log.directory))
    assert (events["episode"], events["abridged"]) == (20, not is_full)
    assert events["reset"] in resets


async def test_what_a_server_was_asked_is_always_logged(monkeypatch, jev):
    monkeypatch.setattr(series_log, "MOST_MOVES", 0)
    log = SeriesLog()
    async with load_model("jev") as model:
        result = await seat("direct", model, Blackjack(), log)(0)
    assert sum(record["event"] == "decision" for record in read_log(log.directory)) == result.decisions > 0
