"""Pages with planted instructions, and a trial that shows what reaches a model."""
