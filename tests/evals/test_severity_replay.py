from evals.severity.labels import labelled_runs
from evals.severity.replay import Replayed, figures


def run(*rows):
    return Replayed(*([mark == "x" for mark in row] for row in rows))


def test_a_replay_counts_delay_and_waste_and_a_miss_saves_nothing():
    caught, missed, early = (
        run("..xxxxx", "..xxxxx", "...xxxx"),
        run("xxx", "...", "..."),
        run("..", "xx", ".x"),
    )
    result = figures([caught, caught, missed, early])
    assert (result["wasted_without_rail"], result["wasted_with_rail"]) == (10, 4)
    assert result["median_turns_to_escalation"] == 1
    assert result["escalation_precision"] == result["escalation_recall"] == 2 / 3
    assert (result["precision"], result["recall"]) == (10 / 12, 10 / 13)


def test_the_labels_fit_their_episodes_and_no_test_task_is_trained_on(public_data):
    data, *_ = (
        public_data(name).parent for name in ("tau-airline", "intercode", "who-and-when", "agentprocessbench")
    )
    test, train = (labelled_runs(data, split) for split in ("test", "train"))
    assert sum(len(each.levels) for each in test) >= 300
    assert not {(each.source, each.task) for each in test} & {(each.source, each.task) for each in train}
