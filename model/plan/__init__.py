"""A study compiled: its population, its arms and a rule for each criterion, and the language they are written in."""
