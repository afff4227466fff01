"""Errors that a user can act on. Each message names the cause and the next step, and holds no patient data."""


class TrialsieveError(Exception):
    """Something outside the user's input failed, such as a server or a download (exit status 1)."""


class InputError(TrialsieveError):
    """A file, flag or setting is wrong (exit status 2)."""
