"""The backends other than the embedded one."""
