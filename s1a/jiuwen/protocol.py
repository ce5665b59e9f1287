"""The slot that openJiuwen lacks: a model that answers browser turns by looking at the browser."""

from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    from s1a.runtime.browser import BrowserRuntime


@runtime_checkable
class DecisionPolicyModel(Protocol):
    """A model that is handed the runtime, to look with `probe_for_policy` instead of reading tool results.

    Like any openJiuwen model it also has `invoke(messages, *, tools, ...)`, which returns an
    `AssistantMessage`: with one `browser_*` tool call to act, or with none to finish.
    """

    def bind_runtime(self, runtime: "BrowserRuntime") -> None: ...
