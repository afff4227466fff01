"""The two ways in which a resource can add nothing to a chart. Their messages never hold patient data."""


class Skipped(Exception):
    """The resource was read and states nothing to screen on, so nothing is missing."""


class Unreadable(Exception):
    """The resource should have been readable and was not, so the chart has a gap."""


class PartlyRead(Unreadable):
    """Some of a note's text could be read. It is used, and the rest is a gap."""

    def __init__(self, reason: str, text: str) -> None:
        super().__init__(reason)
        self.text = text
