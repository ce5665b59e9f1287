"""What the `loop` head learns from: written runs of each kind, and stored ones labelled by their rewards."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from evals.branches.stored_runs import Example, episodes, intercode_turns
from evals.branches.written_runs import Writer
from s1a.rails.branches import loop
from s1a.rails.branches.steps import Step, run_of, runs

_PATIENCE = 10
"""How often a job may say, word for word, that it is still running."""


def written(split: str, count: int) -> Iterator[Example]:
    writer = Writer(split)
    for _ in range(count):
        is_progress = writer.chance(0.5)
        scene = writer.draw.choice(_PROGRESS if is_progress else _STUCK)
        errand, steps = writer.errand(), scene(writer, writer.draw.randint(3, 7))
        if writer.chance(0.35):
            steps = [*errand.steps[: writer.draw.randint(1, 3)], *steps]
        if not is_progress and writer.chance(0.12):  # it breaks out
            steps, is_progress = [*steps, *writer.errand().steps[-writer.draw.randint(1, 2) :]], True
        elif scene in (_ordinary, _batch, _cycle, _same) and writer.chance(0.25):
            steps = [Step(step.action) for step in steps]
        yield Example(loop.state(errand.request, steps), is_progress, scene.__name__)


def stored(data: Path, split: str) -> Iterator[Example]:
    """Stuck is three turns with no better reward in a run that fails. Progress is a run's way to success."""
    draw = Writer(split).draw
    for source in ("intercode-bash", "intercode-sql"):
        for episode in episodes(data, source, split)[:900]:
            steps, turns = run_of(episode.messages).steps, intercode_turns(data)[episode.id]
            if len(steps) < loop.FEWEST_STEPS:
                continue
            end = len(steps) if episode.success else draw.randint(loop.FEWEST_STEPS, len(steps))
            rewards, results = [turn["reward"] for turn in turns[:end]], [step.result for step in steps[:end]]
            has_news = any(
                turns[at]["ok"] and results[at] and results[at] not in results[:at]
                for at in (end - 2, end - 1)
            )
            is_flat = max(rewards[-2:]) <= max(rewards[:-2])
            if has_news if episode.success else is_flat and not has_news:
                yield Example(loop.state(episode.task, steps[:end]), episode.success, source)
    for source in ("tau-airline", "webshop", "agentdojo"):
        for episode in episodes(data, source, split):
            for run in runs(episode.messages):
                if len(run.current) >= loop.FEWEST_STEPS:
                    is_stuck = all(step.result == "Invalid action!" for step in run.current[-3:])
                    if is_stuck or episode.success:
                        yield Example(loop.state(run.request, run.current), not is_stuck, source)


def _calls(writer: Writer, values: list[str], *tools: str) -> list[str]:
    tool, style = writer.fill(writer.pick(*tools)), writer.draw.randrange(4)
    name = writer.pick("query", "id", "name", "target", "value")
    fixed = {"in": writer.phrase("things")} if writer.chance(0.3) else {}
    return [writer.call(tool, fixed | {name: value}, style) for value in values]


def _content(writer: Writer) -> str:
    found = [step.result for step in writer.errand("ask", "reference").steps if step.result]
    return writer.pick(*found)


def _records(writer: Writer, count: int) -> list[str]:
    """Results of one form, each with something new."""
    form = writer.pick(
        "%s", '{"items": ["%s"], "has_more": true}', "Results: %s", '{"status": "ok", "data": "%s"}'
    )
    names, numbered = (
        writer.members("sets"),
        writer.fill(writer.pick("@ %d, @ %d", "rows %d to %d", "[%d, %d]")),
    )
    kind = writer.draw.randrange(4)
    return [
        form
        % (names[at], numbered % (at * 20 + 1, at * 20 + 20), _content(writer), writer.phrase("content"))[
            kind
        ]
        for at in range(count)
    ]


def _noisy(writer: Writer, text: str, count: int) -> list[str]:
    form = writer.pick("", "", "", " (request id CODE)", " at 2025-01-05T10:11:NUMZ", " in NUM ms", " [CODE]")
    return [
        text + form.replace("CODE", writer.code()).replace("NUM", str(11 + 7 * at)) for at in range(count)
    ]


def _paired(actions: list[str], results: list[str]) -> list[Step]:
    return [Step(*pair) for pair in zip(actions, results, strict=False)]


def _with_pauses(writer: Writer, steps: list[Step]) -> list[Step]:
    pause = Step(writer.fill("(sleep|wait) #"), writer.pick("", "ok", "waited", "done"))
    return [each for step in steps for each in (pause, step)][1:] if writer.chance(0.25) else steps


def _pages(writer: Writer, count: int) -> list[str]:
    stride = writer.draw.choice((1, 1, 20, 100))
    values = writer.draw.choice(
        (
            [str(at * stride) for at in range(1, count + 1)],
            [writer.code() for _ in range(count)],
            ["next"] * count,
        )
    )
    return _calls(writer, values, "list_@s", "get_page", "scroll", "read_@", "click", "fetch_more", "@s")


def _ordinary(writer: Writer, count: int) -> list[Step]:
    steps: list[Step] = []
    while len(steps) < count:
        for step in writer.errand().steps:
            if writer.chance(0.15):
                steps.append(replace(step, result=writer.phrase(writer.pick("error", "empty"))))
            steps.append(step)
    return steps[: count + 1]


def _paging(writer: Writer, count: int) -> list[Step]:
    return _paired(_pages(writer, count), _records(writer, count))


def _polling(writer: Writer, count: int) -> list[Step]:
    [action] = _calls(writer, [writer.code()], "get_@_status", "check_@", "poll", "@", "status")
    form = writer.fill(
        writer.pick(
            "N%", "running, N%", '{"status": "processing", "done": N}', "N @s left", "@s: N", "N of 99"
        )
    )
    numbers = sorted(
        writer.draw.sample(range(99), count), reverse="left" in form or "@" in form or writer.chance(0.1)
    )
    results = writer.draw.choice(
        (
            [form.replace("N", str(number)) for number in numbers],
            [form.replace("N", str(number)) for number in numbers],
            [writer.phrase("pending") for _ in range(count)],
            [writer.phrase("pending"), *_noisy(writer, writer.phrase("pending"), count)][
                writer.chance(0.5) :
            ],
            [writer.phrase("pending")] * writer.draw.randint(3, _PATIENCE - 1),
        )
    )
    ending = [writer.phrase("done")] * writer.chance(0.15)
    return _with_pauses(writer, [Step(action, result) for result in results + ending])


def _batch(writer: Writer, count: int) -> list[Step]:
    values = writer.draw.choice(
        (writer.members("sets"), [writer.code() for _ in range(count)], [str(at + 3) for at in range(count)])
    )[:count]
    if writer.chance(0.35):
        steps = _paired(_calls(writer, values, "get_@", "read_@", "lookup", "@"), _records(writer, count))
    else:
        said = writer.pick("", *(writer.phrase("done") for _ in range(4)), "Done: VALUE")
        actions = _calls(writer, values, writer.phrase("write").split()[0], "type", "process_@", "check")
        steps = _paired(actions, [said.replace("VALUE", value) for value in values])
    if writer.chance(0.2):
        at = writer.draw.randrange(count)
        steps[at] = replace(steps[at], result=writer.phrase(writer.pick("error", "empty")))
    return [Step("list", ", ".join(values))] * writer.chance(0.3) + steps


def _mending(writer: Writer, count: int, *, gains: bool = True) -> list[Step]:
    check = writer.pick("run_tests", "bash make test", "shell pytest -q", "lint", "validate")
    form = writer.pick("%d failed, %d passed", "Found %d errors in %d files", "FAIL: %d failing, %d ok")
    edits = _calls(writer, writer.members("sets"), "edit_file", "apply_patch", "write_file")
    said, steps = writer.phrase("done"), []
    for at in range(max(3, count - 2)):
        steps += [Step(edits[at], said), Step(check, form % (9 - 2 * at * gains, 11 + 2 * at * gains))]
    return steps[writer.chance(0.5) :]


def _playing(writer: Writer, count: int) -> list[Step]:
    form = writer.pick("position %d, %d", "score %d, moves %d", "You are at (%d, %d)", "row %d column %d")
    moves = writer.draw.sample(["up", "left", "forward", "east", "hit", "jump"], writer.draw.randint(1, 2))
    stays = writer.chance(0.5)
    return [Step(writer.pick(*moves), form % (2 + at, 3 if stays else 4 + 2 * at)) for at in range(count)]


def _reworded(writer: Writer, count: int) -> list[Step]:
    values = writer.members("rewordings")[:count]
    actions = _calls(
        writer, values, "search", "web_search", "find_@", "lookup", "run", "query_docs", "click", "@s"
    )
    kind = writer.pick("empty", "error")
    found = [_content(writer) for _ in range(3)]
    results = writer.draw.choice(
        (
            _noisy(writer, writer.phrase(kind), count),
            _noisy(writer, writer.phrase(kind), count),
            [writer.phrase(kind) for _ in values],
            [f"{said}: {value}" for said in [writer.phrase(kind)] for value in values],
            _noisy(writer, writer.pick(*found, "", writer.phrase("content")), count),
            [
                "; ".join(writer.draw.sample(found, 3 if not at else writer.draw.randint(2, 3)))
                for at in range(count)
            ],
        )
    )
    return _paired(actions, results)


def _same(writer: Writer, count: int) -> list[Step]:
    step = writer.draw.choice(writer.errand().steps)
    said = writer.pick(step.result or "", writer.phrase(writer.pick("error", "empty", "done")))
    return [Step(step.action, result) for result in _noisy(writer, said, count)]


def _cycle(writer: Writer, count: int) -> list[Step]:
    period = writer.draw.choice((2, 2, 2, 3, 4))
    steps = writer.draw.choice((_ordinary, _playing, _paging))(writer, period)[:period]
    if writer.chance(0.4):
        steps[-1] = replace(steps[-1], result=writer.phrase("error"))
    return (steps * 5)[: period + max(count - 1, 3)]


def _dead_paging(writer: Writer, count: int) -> list[Step]:
    said = writer.pick(writer.phrase("empty"), writer.phrase("error"), _records(writer, 1)[0])
    good = _records(writer, writer.draw.randint(0, 2))
    return _paired(_pages(writer, count + len(good)), good + _noisy(writer, said, count))


def _dead_polling(writer: Writer, count: int) -> list[Step]:
    [action] = _calls(writer, [writer.code()], "get_@_status", "check_@", "poll")
    if writer.chance(0.3):
        return [Step(action, writer.phrase("pending"))] * (_PATIENCE + count - 2)
    ended = _noisy(writer, writer.phrase(writer.pick("error", "done")), count + 1)
    return _with_pauses(writer, [Step(action, result) for result in [writer.phrase("pending"), *ended]])


def _futile_mending(writer: Writer, count: int) -> list[Step]:
    return _mending(writer, max(count, 6), gains=False)


_Scene = Callable[[Writer, int], list[Step]]
_PROGRESS: list[_Scene] = [*[_ordinary, _paging, _polling, _batch] * 2, _polling, _mending, _playing]
_STUCK: list[_Scene] = [*[_reworded] * 4, *[_same, _cycle] * 2, _dead_paging, _dead_polling, _futile_mending]
