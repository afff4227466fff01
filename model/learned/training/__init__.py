"""Training and measuring the models: examples in, weights and figures out."""
