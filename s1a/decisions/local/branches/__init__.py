"""The heads of an agent's other branch points."""
