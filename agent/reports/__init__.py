"""The results of a one-off screen, as a table, JSON Lines, CSV or HTML."""
