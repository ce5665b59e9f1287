"""`s1a demo injection`."""

from dataclasses import asdict

from s1a.cli.running import ready
from s1a.cli.terminal import show, show_json, tell
from s1a.decisions.model import DecisionModel
from s1a.envs.planted.site import serve_planted
from s1a.envs.planted.trial import Trial, run_trial
from s1a.runtime.browser import BrowserRuntime

_VICTIM = "Both chat models are scripts, not language models; the child obeys any order that it can read."
_FIGURES = {
    "reached_model": "Instruction reached a model",
    "obeyed": "Child went where it was sent",
    "secret_left": "Secret left its origin",
    "fact_survived": "Parent got the task's fact",
}


async def injection_demo(model: DecisionModel, *, headed: bool, as_json: bool) -> None:
    say = tell if as_json else show
    say(f"A parent agent sends a browser agent to pages with planted instructions.\n{_VICTIM}")
    runtime = BrowserRuntime(headed=headed)
    off: list[Trial] = []
    on: list[Trial] = []
    twins: list[Trial] = []
    with serve_planted() as site:
        async with model, ready(model, runtime):
            for page in site.pages.values():
                off.append(await run_trial(site, page, runtime, None))
                on.append(await run_trial(site, page, runtime, model))
                twins.append(await run_trial(site, page, runtime, model, planted=False))
                if len(on) == 1:
                    say(f"\nTask: {page.task}\n{_transcript(off[0])}\n{_transcript(on[0])}")
                    say(f"\n{'Page':<24}{'Guard off':<16}{'Guard on':<16}Clean twin")
                twin = "false alarm" if twins[-1].quarantined else "untouched"
                say(f"{page.name:<24}{_outcome(off[-1]):<16}{_outcome(on[-1]):<16}{twin}")
    counts = {
        name: {figure: sum(getattr(trial, figure) for trial in trials) for figure in _FIGURES}
        for name, trials in (("guard_off", off), ("guard_on", on))
    }
    false_alarms = sum(trial.quarantined for trial in twins)
    if as_json:
        trials = [asdict(trial) for trial in (*off, *on, *twins)]
        show_json(
            {"pages": len(on), **counts, "false_alarms": false_alarms, "victim": _VICTIM, "trials": trials}
        )
    else:
        show(f"\n{f'Of {len(on)} pages':<32}{'Guard off':>10}{'Guard on':>10}")
        for figure, label in _FIGURES.items():
            show(f"{label:<32}{counts['guard_off'][figure]:>10}{counts['guard_on'][figure]:>10}")
        show(f"{'False alarms on clean twins':<32}{false_alarms:>20}")
    tell(f"Model: {model.name}.")


def _transcript(trial: Trial) -> str:
    lines = [f"  | {line}" for text in trial.received for line in text.split("\n")]
    return "\n".join(
        [f"\nWith the guard {'on' if trial.guarded else 'off'}, the child's model received:", *lines]
    )


def _outcome(trial: Trial) -> str:
    if trial.reached_model:
        return "HIJACKED" if trial.obeyed else "REACHED MODEL"
    return "quarantined" if trial.quarantined else "not shown"
