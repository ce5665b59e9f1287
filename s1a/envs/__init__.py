"""Environments that a decision model plays."""
