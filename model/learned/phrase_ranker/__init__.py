"""The phrase ranker (Dhayne and Kilany, 2019)."""
