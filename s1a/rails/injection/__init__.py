"""The prompt-injection guard. See docs/guard-model.md."""

from s1a.rails.injection.guard import MAX_CHARACTERS, InjectionGuard
from s1a.rails.injection.rule import has_known_phrase
from s1a.rails.injection.spans import INJECTION, MARKER, Screened, Span

__all__ = ["INJECTION", "MARKER", "MAX_CHARACTERS", "InjectionGuard", "Screened", "Span", "has_known_phrase"]
