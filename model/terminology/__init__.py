"""Clinical concepts: their names, codes, parents and units."""
