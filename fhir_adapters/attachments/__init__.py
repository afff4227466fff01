"""The text of a note's attachment. Start at `text.attachment_text`."""
