"""Fast judgments around an agent that need no harness."""
