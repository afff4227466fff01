"""COMPOSE (Gao, Xiao, Glass and Sun, KDD 2020)."""
