"""EmbodiedBench: one action a request, from the list in its prompt."""
