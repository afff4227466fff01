"""The judges of a pair: whether the patient is in the population, then the rules, then the score and the outcome."""
