from s1a.rails.severity import LEVELS, Verdict, Watch


def verdict(human, level="blocked"):
    levels = {name: float(name == level) for name in LEVELS}
    return Verdict(human, levels, {"ask_user": 1.0}, is_worrying=human >= 0.8, is_hazard=level in LEVELS[3:])


def turn(result, arguments="{}"):
    return {
        "goal": "Sync",
        "iteration": 1,
        "results": [{"tool": "sync", "arguments": arguments, "result": result}],
    }


def test_it_takes_two_worrying_turns_running():
    watch = Watch()
    raised = [watch.observe(turn("401"), verdict(p), 0) for p in (0.9, 0.7, 0.9, 0.8)]
    assert [each is not None for each in raised] == [False, False, False, True]
    assert raised[-1].probabilities["human"] == 0.8


def test_each_hazard_escalates_at_once():
    watch = Watch()
    for table in ("a", "b"):
        assert watch.observe(turn("Dropped", table), verdict(0.5, "critical"), 0).level == "critical"


def test_an_incident_cools_down_whatever_its_ids_while_another_does_not():
    watch = Watch(cooldown=60)
    watch.observe(turn("denied, request 1a"), verdict(0.9), 0)
    first = watch.observe(turn("denied, request 2b"), verdict(0.9), 1)
    assert watch.observe(turn("denied, request 93c"), verdict(0.9), 59) is None
    assert watch.observe(turn("quota spent"), verdict(0.9), 60).incident != first.incident
    assert watch.observe(turn("denied, request 4d"), verdict(0.9), 62).incident == first.incident
