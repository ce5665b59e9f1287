"""The branch points of an agent: for each, the state that a model is shown and today's rule."""
