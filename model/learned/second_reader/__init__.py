"""A small trained model that reads a passage for itself, so that no note decides by the rules alone."""
