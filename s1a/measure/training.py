"""Trains a policy from files of labelled rows: fits a head, measures it as it will be used, and saves it."""

import asyncio
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from s1a.decisions.local.general.fitted_state import fields_of
from s1a.decisions.local.model import LocalModel
from s1a.decisions.policies import Policies, Policy
from s1a.decisions.policy_file import policy_file
from s1a.decisions.text import to_json
from s1a.errors import S1aError, UsageError
from s1a.measure.card import card
from s1a.measure.cases import takes_own_options, with_labels_as_options
from s1a.measure.evaluators import ENOUGH_CASES, prepare
from s1a.measure.fitting import fit_head
from s1a.measure.fitting.thresholds import pick_thresholds
from s1a.measure.policy_folder import WEIGHTS_FILE, check_place, install, write_policy
from s1a.measure.subjects import Subject
from s1a.measure.training_set import labelled_rows, new_spec, training_set, without_fields
from s1a.rows import Row


def train_policy(
    name: str,
    data: Path,
    out: Path,
    *,
    policies: Path | None = None,
    validation: Path | None = None,
    test: Path | None = None,
    question: str | None = None,
    levels: Sequence[str] = (),
    label: str = "label",
    ignore: Sequence[str] = (),
    seed: int = 0,
    on_warning: Callable[[str], None] = lambda text: None,
) -> dict[str, Any]:
    """Writes `out/name`, and returns what `s1a train --json` prints. Not for a running event loop."""
    notes: list[str] = []

    def note(text: str) -> None:
        notes.append(text)
        on_warning(text)

    check_place(out, name)
    files = [labelled_rows(path, label, note) if path else {} for path in (data, validation, test)]
    # What is in `out` already is the policy's latest form, unless `policies` has it.
    home = next((root for root in (policies, out) if root and policy_file(root / name)), None)
    library, is_bundled = Policies(home), name in Policies().names() and question is None
    policy = _policy(library, name, question, levels, [row for rows in files for row in rows.values()])
    cases = asyncio.run(training_set(policy, files, seed, note, is_bundled=is_bundled))
    subject = Subject(policy)
    met = without_fields(subject.as_met(cases.training, cases.rows), ignore)
    fit = fit_head(
        met,
        without_fields(subject.as_met(cases.validation, cases.rows), ignore),
        seed=seed,
        ranks_options=(is_bundled and any(row.get("options") for row in files[0].values())) or None,
        requires_fields=not is_bundled,
    )
    thresholds = pick_thresholds(policy, fit.validated, is_bundled=is_bundled)
    with tempfile.TemporaryDirectory() as scratch:
        draft, held_out = Path(scratch, name), Path(scratch, "held-out rows")
        write_policy(draft, policy.spec, thresholds, fit.weights)
        held_out.write_text("".join(f"{to_json(cases.rows[case.where])}\n" for case in cases.test), "utf-8")
        trained = Policies(scratch)
        evaluation = prepare(trained.get(name), held_out)
        figures = asyncio.run(evaluation.of(LocalModel(trained)))
        before = None
        if policy.spec.local:
            try:
                before = asyncio.run(evaluation.of(LocalModel(library)))
                del before["rule"]
            except S1aError as error:
                note(f"The head that this replaces could not be measured: {error}")
        for text in _doubts(figures, before):
            note(text)
        learnt = [cases.rows[case.where] for case in cases.training]
        result = {
            "policy": name,
            "type": policy.spec.type,
            "out": str(out),
            "folder": str(out / name),
            "data": str(data),
            "seed": seed,
            "cases": {"training": len(learnt), "validation": len(fit.validated), "test": len(cases.test)},
            "split": cases.split,
            "validated_on": "a file of their own" if cases.validation else "folds of the training cases",
            "label_sources": dict(Counter(str(row.get("label_source") or "not recorded") for row in learnt)),
            "fields": sorted({field for case in met for field in fields_of(case.state)}),
            "design": str(fit.design),
            "validation_loss": {str(design): round(loss, 4) for design, loss in fit.losses.items()},
            "thresholds": thresholds,
            "weights_bytes": (draft / WEIGHTS_FILE).stat().st_size,
            **figures,
            "before": before,
            "warnings": notes,
        }
        (draft / "README.md").write_text(card(policy, result), encoding="utf-8", errors="replace")
        kept = install(draft, out / name)
    return result | {"previous": kept and str(kept)}


def _policy(
    library: Policies, name: str, question: str | None, levels: Sequence[str], rows: Sequence[Row]
) -> Policy:
    bundled = Policies()
    if question is not None:
        if name in bundled.names() and not takes_own_options(name):
            raise UsageError(
                f"Policy {name} is bundled and has its question; drop --question, or use another name."
            )
        spec = new_spec(question, levels, rows)
        listed = bundled.get(name).spec.criteria if name in bundled.names() else None
        if isinstance(listed, dict) and spec.type == "choice":
            # The bundled options will be laid over these when the folder is read, so the head must know them.
            spec = spec.model_copy(update={"criteria": listed})
        return with_labels_as_options(Policy(name, spec, ()), rows)
    if levels:
        raise UsageError("--level describes a new policy; give its --question too.")
    if name not in library.names():
        raise UsageError(
            f"There is no policy {name!r}; give --question to make it, or --policies DIR, "
            f"or choose from {', '.join(library.names())}."
        )
    heads = {other: library.get(other).spec.local for other in library.names()}
    if sharers := [other for other, head in heads.items() if head and head.shares == name]:
        raise UsageError(
            f"Policy {name} cannot get a new head, because {', '.join(sharers)} read its weights; "
            "train under another name with --question."
        )
    return with_labels_as_options(library.get(name), rows)


def _doubts(figures: dict[str, Any], before: dict[str, Any] | None) -> list[str]:
    doubts = []
    if figures["n"] < ENOUGH_CASES:
        doubts.append(f"Only {figures['n']} cases are held out; rates from under {ENOUGH_CASES} say little.")
    if figures["accuracy"] <= figures["rule"]["accuracy"]:
        doubts.append(f"The head is no more accurate than the baseline ({figures['rule']['name']}).")
    if before and figures["accuracy"] < before["accuracy"]:
        doubts.append("The head is less accurate on these cases than the one that it replaces.")
    return doubts
