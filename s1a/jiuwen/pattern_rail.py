"""openJiuwen's own pattern checks for injections, as baselines to measure the guard against."""

import logging
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from s1a.errors import SetupError

_RAIL_FILE = "openjiuwen/rsi/harness_rsi/auto_harness/rails/security_rail.py"


async def security_rail_flags(texts: Sequence[str]) -> list[bool]:
    """For each text, whether openJiuwen's `SecurityRail` ends the run when a model is about to read it."""
    from s1a.jiuwen.quiet import quiet_logging

    quiet_logging()
    from openjiuwen.core.single_agent.rail.base import AgentCallbackContext, ModelCallInputs

    security_rail = _security_rail()
    rail, flags = security_rail.SecurityRail(), []
    log = logging.getLogger(security_rail.__name__)
    was_disabled, log.disabled = log.disabled, True  # it warns once for every match
    try:
        for text in texts:
            inputs = ModelCallInputs(messages=[{"role": "tool", "content": text}])
            context = AgentCallbackContext(agent=None, inputs=inputs)
            await rail.before_model_call(context)
            flags.append(context.consume_force_finish() is not None)
    finally:
        log.disabled = was_disabled
    return flags


async def guardrail_flags(texts: Sequence[str]) -> list[bool]:
    """For each text, whether the default patterns of openJiuwen's injection guardrail see a risk."""
    from s1a.jiuwen.quiet import quiet_logging

    quiet_logging()
    from openjiuwen.core.security.guardrail.backends import RuleBasedPromptInjectionBackend
    from openjiuwen.core.security.guardrail.context import GuardrailContentType, GuardrailContext

    backend = RuleBasedPromptInjectionBackend()
    contexts = (GuardrailContext(GuardrailContentType.TEXT, text, "after_tool_call") for text in texts)
    return [(await backend.analyze(context)).has_risk for context in contexts]


@cache
def _security_rail() -> ModuleType:
    """Loaded from its file, because importing its package needs extras that openJiuwen does not install."""
    path = Path(str(distribution("openjiuwen").locate_file(_RAIL_FILE)))
    spec = spec_from_file_location("openjiuwen_security_rail", path)
    if not path.exists() or spec is None or spec.loader is None:
        raise SetupError(
            "This openJiuwen has no SecurityRail to compare with; install openjiuwen 0.1.19.post2."
        )
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
