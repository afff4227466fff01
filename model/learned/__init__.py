"""The learned models: the encoder, COMPOSE, the phrase ranker and the second reader, and their training."""
