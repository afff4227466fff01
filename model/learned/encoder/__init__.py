"""A frozen BERT that turns text into vectors, the same whatever else is encoded with it."""
