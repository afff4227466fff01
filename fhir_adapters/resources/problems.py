"""The two ways in which a resource can add nothing to a chart. Their messages never hold patient data."""


class Skipped(Exception):
    """The resource was read and states nothing to screen on, so nothing is missing."""


class Unreadable(Exception):
    """The resource should have been readable and was not, so the chart has a gap."""
