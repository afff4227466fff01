"""What a language model says of one criterion. It stands alone, so that the store can name it and load no model."""

import msgspec

from model.screening import Verdict


class Answer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    reason: str
    passages: tuple[int, ...]
    verdict: Verdict
