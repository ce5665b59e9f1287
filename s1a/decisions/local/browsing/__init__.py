"""The heads of the browser agent: goals, links, moves, values, passages and obstacles."""
