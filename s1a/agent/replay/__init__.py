"""Writes down the route of a finished run, and follows it again without a model."""
