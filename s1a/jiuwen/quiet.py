"""Keeps openJiuwen's logging off stdout and out of the working directory."""

import logging
import os

from openjiuwen.core.common.logging.log_config import LogConfig, configure_log_config, get_log_config_snapshot


def quiet_logging() -> None:
    """Call before importing the rest of openJiuwen. Leaves a configuration made by the host alone."""
    if get_log_config_snapshot() != LogConfig().get_snapshot():
        return
    os.environ.setdefault("OPENJIUWEN_BROWSER_AGENT_LOG_FILE", "off")
    configure_log_config(
        {"level": "CRITICAL", "output": [], "interface_output": [], "performance_output": []}
    )
    logging.getLogger("openjiuwen.core.runner.callback.framework").addFilter(_is_no_pause)


def _is_no_pause(record: logging.LogRecord) -> bool:
    """A rail's interrupt is logged as an error, though it is the way to ask a person."""
    return "(caused by ToolInterruptException" not in record.getMessage()
