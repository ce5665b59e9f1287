"""For the branch points whose cases need more than the general loading and scoring."""
