"""`s1a decide`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from s1a.cli.options import JsonOption, ModelOption, PoliciesOption
from s1a.cli.running import run
from s1a.cli.terminal import bar, show, show_json, tell_model
from s1a.errors import UsageError
from s1a.textfiles import decode, read_stdin_bytes, read_text, user_path

if TYPE_CHECKING:
    from s1a.decisions.answers import Answer, Answers
    from s1a.decisions.questions import Content

_SHOWN_OUTCOMES = 10


def decide(
    state: Annotated[str, typer.Option(help="What to judge: text, JSON, @FILE, or - for standard input.")],
    question: Annotated[str | None, typer.Option(help="What to ask about it.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY[=TEXT]", help="One option of a choice. Repeatable.")
    ] = None,
    level: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="One level of a score, lowest first. Repeatable.")
    ] = None,
    policy: Annotated[
        str | None, typer.Option(metavar="NAME", help="Ask this policy's question instead of --question.")
    ] = None,
    model: ModelOption = None,
    policies: PoliciesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Ask one question: a choice with --option, a score with --level, else yes or no.

    \b
    Example:
      s1a decide --state "I was charged twice" --question "Which team should handle this?" \\
        --option "billing=Payments and refunds" --option "tech=Bugs and crashes"
    """
    from s1a.agent.run_log import LoggedModel, RunLog
    from s1a.decisions.asking import KEY, answer_json, question_from
    from s1a.decisions.loading import load_model
    from s1a.measure.rules import register_rules

    if policy:
        register_rules()
    decider = load_model(model, policies=policies)
    asked = question_from(question, _options(option or []), level or [], policy, decider.policies)
    content = _state(state)
    log = RunLog("decide", model=decider.name)

    async def work() -> "Answers":
        async with decider:
            await decider.warm_up()
            return await LoggedModel(decider, log).decide(content, {KEY: asked})

    answers = run(work())
    if as_json:
        show_json(answer_json(answers))
    else:
        _show_answer(answers[KEY], answers.ms)
    tell_model(answers.model, asdict(answers.usage), log.directory, was_chosen=model is not None)


def _options(given: list[str]) -> dict[str, str | None]:
    options: dict[str, str | None] = {}
    for entry in given:
        key, _, text = (part.strip() for part in entry.partition("="))
        if key in options:
            raise UsageError(f"The option {key!r} is given twice; give each its own key.")
        options[key] = text or None
    return options


def _state(given: str) -> "Content":
    from s1a.decisions.asking import state_from

    # Text may begin with @ too, as a mention does; a path has no spaces, or else exists.
    names_file = given.startswith("@") and (
        " " not in given or (len(given) < 255 and Path(given[1:]).is_file())
    )
    text = read_text(user_path(given[1:])) if names_file else given
    if given == "-":
        text = decode(read_stdin_bytes())
    return state_from(text)


def _show_answer(answer: "Answer", ms: float) -> None:
    from s1a.decisions.answers import ChoiceAnswer, NoulAnswer

    labels: dict[str, object] = {}
    if isinstance(answer, NoulAnswer):
        verdict, labels = "yes" if answer.noul >= 0.5 else "no", {"true": "yes", "false": "no"}
    elif isinstance(answer, ChoiceAnswer):
        verdict = answer.choice
    else:
        verdict, labels = (
            f"{answer.score:.2f}",
            {key: f"{key}: {text}" for key, text in answer.legend.items()},
        )
    show(f"{verdict} ({ms:.0f} ms{'' if answer.calibrated else ', not calibrated'})")
    for outcome, p in sorted(answer.probabilities.items(), key=lambda item: -item[1])[:_SHOWN_OUTCOMES]:
        show(f"  {bar(p)} {p:.2f}  {labels.get(outcome, outcome)}")
