"""Keeping a site running: its schedule, mail, logs, health and metrics."""
