"""Runs: fetch, screen, publish.

A run is a set of short jobs, kept in the store. Each job's writes, the jobs that follow from it and its own deletion
are one transaction, so work is neither lost nor counted twice, whatever dies. One process can work through the jobs
itself, or a broker can carry their ids to workers: the steps are the same functions either way.

A standing run feeds its studies' worklists. A one-off screen is a run that feeds none: see `once`.
"""
