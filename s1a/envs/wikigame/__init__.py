"""WikiGame: reach a target article by clicking links, seeing only the page, the target and the way so far."""
