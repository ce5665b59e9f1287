"""Reads what a head is to learn from, and sets aside what it will be validated and tested on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from s1a.decisions.local.general.fitted_state import fields_of
from s1a.decisions.policies import Policy, PolicyFile
from s1a.errors import UsageError, one_line
from s1a.measure.cases import Case, is_bookkeeping, placed_rows, usual_spellings
from s1a.measure.evaluators import has_own_module
from s1a.measure.fitting.splits import clusters, divide, fingerprint
from s1a.measure.instances import is_labelled
from s1a.measure.subjects import Subject
from s1a.resources import resource_dir
from s1a.rows import Row, read_rows, truth_of

Note = Callable[[str], None]

_FEWEST_CASES, _FEWEST_GROUPS, _LARGE_SET = 10, 5, 5000
_LARGEST_GROUP = 0.6


@dataclass(frozen=True)
class TrainingSet:
    rows: Mapping[str, Row]
    """By `Case.where`."""
    training: Sequence[Case]
    validation: Sequence[Case]
    test: Sequence[Case]
    split: str
    """How the test cases were set aside, in words."""


def labelled_rows(path: Path, label: str, note: Note) -> dict[str, Row]:
    rows = placed_rows(path, label)
    labelled = {where: row for where, row in rows.items() if is_labelled(row)}
    if not labelled:
        raise UsageError(
            f"{path} has no `label`; name its column of answers with --label, or run `s1a label`."
        )
    if len(labelled) < len(rows):
        note(f"{len(rows) - len(labelled):,} of the rows in {path.name} have no label and are left out.")
    return labelled


def new_spec(question: str, levels: Sequence[str], rows: Sequence[Row]) -> PolicyFile:
    """A score if it has levels, a yes/no question if its labels are all yes or no, or else a choice."""
    if not question.strip():
        raise UsageError("The question is empty; say what should be judged.")
    if levels:
        return PolicyFile(type="score", instructions=question, criteria=list(levels))
    if any(row.get("options") for row in rows):
        return PolicyFile(type="choice", instructions=question)
    if all(truth_of(row["label"]) is not None for row in rows):
        return PolicyFile(type="noul", instructions=question)
    names = usual_spellings(rows)
    if len(names) > max(_FEWEST_CASES, len(rows) / 2):
        raise UsageError(
            f"{len(rows):,} rows have {len(names):,} different labels; check the column, or --label."
        )
    return PolicyFile(
        type="choice", instructions=question, criteria=dict.fromkeys(sorted(names.values()), "")
    )


async def training_set(
    policy: Policy, files: Sequence[Mapping[str, Row]], seed: int, note: Note, *, is_bundled: bool
) -> TrainingSet:
    """`files` holds the rows for training, validation and test, of which the last two may be empty."""
    if is_bundled and not has_own_module(policy.name):
        files = _with_known_fields(policy, files, note)
    subject = Subject(policy)
    training, validation, test = [[await subject.case(row, at) for at, row in rows.items()] for rows in files]
    if len(set(map(fingerprint, training))) < _FEWEST_CASES:
        raise UsageError(f"There are under {_FEWEST_CASES} distinct cases to learn from; label more.")
    if len({case.right for case in training}) < 2 and not any(
        row.get("options") for row in files[0].values()
    ):
        raise UsageError(
            "Every case has the same label, so there is nothing to learn; add cases of the others."
        )
    validation = _unseen(validation, training, "validation", note)
    test = _unseen(test, [*training, *validation], "test", note)
    by = "by group" if any(case.group for case in training) else "by row"
    sizes = sorted(map(len, clusters(training)))
    if by == "by group" and (len(sizes) < _FEWEST_GROUPS or sizes[-1] > _LARGEST_GROUP * len(training)):
        note("There are too few separate groups to split by, so rows are split and the figures may flatter.")
        training, by = [replace(case, group="") for case in training], "by row"
    split = "a file of their own"
    if not test:
        held = set(divide(training, 5 if len(training) < _LARGE_SET else 10, seed)[0])
        test = [training[at] for at in sorted(held)]
        training = [case for at, case in enumerate(training) if at not in held]
        validation = _unseen(validation, test, "validation", note)
        split = f"a split {by}, with duplicates on one side"
    if not any(row.get("options") for row in files[0].values()):
        seen = {name for case in training for name in case.right}
        if lacking := [name for name in training[0].question.outcomes if name not in seen]:
            note(f"No training case has the answer {one_line(', '.join(lacking), 120)}; label some.")
    rows = {where: row for each in files for where, row in each.items()}
    return TrainingSet(rows, training, validation, test, split)


def without_fields(cases: Sequence[Case], names: Sequence[str]) -> list[Case]:
    """A head takes no notice of a field that it never saw, so its states need no such trimming later."""
    ignored = {name.strip().lower() for name in names}
    if not (ignored and cases):
        return list(cases)
    states = [fields_of(case.state) for case in cases]
    known = {name for state in states for name in state}
    if not ignored < known:
        raise UsageError(
            f"Give --ignore some, but not all, of the fields: {one_line(', '.join(sorted(known)), 200)}."
        )
    return [
        replace(case, state={name: state[name] for name in state if name not in ignored})
        for case, state in zip(cases, states, strict=True)
    ]


def _unseen(cases: list[Case], seen: Sequence[Case], kind: str, note: Note) -> list[Case]:
    known = set(map(fingerprint, seen)) if cases else set()
    fresh = [case for case in cases if fingerprint(case) not in known]
    if cases and not fresh:
        raise UsageError(f"Every {kind} case is among the others too; give --{kind} cases of its own.")
    if len(fresh) < len(cases):
        note(
            f"{len(cases) - len(fresh):,} of the {kind} cases repeat one from another file and are left out."
        )
    if shared := {case.group for case in fresh} & {case.group for case in seen} - {""}:
        note(f"{len(shared):,} of the {kind} groups are in another file too, so the figures may flatter.")
    return fresh


def _with_known_fields(
    policy: Policy, files: Sequence[Mapping[str, Row]], note: Note
) -> Sequence[Mapping[str, Row]]:
    """A head for a bundled policy must learn from the fields that the agent will give it."""
    sample = resource_dir("labelled") / f"{policy.name}.jsonl"
    if not sample.is_file():
        return files
    shapes = [{name for name in row if not is_bookkeeping(name)} for row in read_rows(sample)]
    given = {name for row in files[0].values() for name in fields_of(row.get("state", row))}
    card = policy.folders[-1] / "README.md"
    described = policy.spec.instructions + (card.read_text(encoding="utf-8") if card.is_file() else "")
    always = set.intersection(*shapes)
    if lacking := sorted(name for name in always - given if f"`{name}`" in policy.spec.instructions):
        raise UsageError(
            f"The rows lack `{lacking[0]}`, which policy {policy.name} is asked about; "
            f"give the fields that `s1a pull {policy.name}` prints."
        )
    known = set.union(*shapes, {"state"})
    strangers = {name for name in given - known if not is_bookkeeping(name) and f"`{name}`" not in described}
    if strangers:
        note(f"Left out, as no part of this policy's state: {one_line(', '.join(sorted(strangers)), 120)}.")
    return [
        {where: {name: row[name] for name in row if name not in strangers} for where, row in rows.items()}
        for rows in files
    ]
