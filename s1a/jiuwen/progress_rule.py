"""openJiuwen's `SemanticStateTracker`, as the baseline for the `progress` policy."""

from collections.abc import Mapping, Sequence
from typing import Any

from s1a.jiuwen.quiet import quiet_logging

quiet_logging()

from openjiuwen.harness.tools.browser_move.playwright_runtime import probes, semantic_state  # noqa: E402


def sees_progress(change: Mapping[str, Any]) -> bool:
    """The tracker's verdict on the two states that a change lies between."""
    before, after = _state(change, "before", "unticked"), _state(change, "after", "ticked")
    return ends_in_progress(
        [after, before, after] if change.get("back_at_earlier_state") else [before, after]
    )


def ends_in_progress(states: Sequence[Mapping[str, Any]]) -> bool:
    tracker = semantic_state.SemanticStateTracker()
    verdicts = [tracker.observe(state)["progress"] for state in states]
    return bool(verdicts[-1] == "progress")


def probe_script() -> str:
    """The function of a Playwright page with which openJiuwen itself reads the tracker's state."""
    return str(probes.build_browser_state_metadata_js())


def _state(change: Mapping[str, Any], side: str, ticks: str) -> dict[str, Any]:
    return {
        "url": change.get("address", {}).get(side, ""),
        "form_values": {edit.get("name", "field"): edit.get(side, "") for edit in change.get("fields", [])},
        "selected_filters": change.get(ticks, []),
        "result_count": change.get("result_count", {}).get(side),
    }
