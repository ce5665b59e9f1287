"""Turns a run's log into one HTML page."""
