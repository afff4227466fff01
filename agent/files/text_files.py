"""The text of a file that a person saved."""

import re

_BINARY = re.compile(r"[\x01-\x06\x0e-\x19]")


def decode_text(content: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252, as Excel and Notepad write them. Raises UnicodeError if it is no text."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if _BINARY.search(text):
        raise UnicodeError
    return text
