"""MINDcraft: one command a request, from the docs in its prompt."""
