"""Two wordings as one text, with what was taken out and what was put in."""

import re
from difflib import SequenceMatcher
from typing import Literal

_MOST_WORDS = 2000  # comparing takes their square


def differences(before: str, after: str) -> list[tuple[Literal["same", "out", "in"], str]]:
    old, new = (re.findall(r"\s*\S+", text) for text in (before, after))
    matcher = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new], autojunk=False)
    is_long = len(old) + len(new) > _MOST_WORDS
    pieces: list[tuple[Literal["same", "out", "in"], str]] = []
    for kind, i, j, k, m in [("replace", 0, len(old), 0, len(new))] if is_long else matcher.get_opcodes():
        if kind == "equal":
            pieces.append(("same", "".join(new[k:m])))
        else:
            pieces += [("out", "".join(old[i:j])), ("in", "".join(new[k:m]))]
    return [piece for piece in pieces if piece[1]]
