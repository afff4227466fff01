"""Which part of the data something belongs to. It follows from its id alone, so it stays as the data grows."""

import zlib
from enum import StrEnum


class Split(StrEnum):
    TRAINING = "training"
    VALIDATION = "validation"
    TEST = "test"

    @classmethod
    def of(cls, id: str) -> "Split":
        """70:10:20."""
        tenth = zlib.crc32(id.encode()) % 10
        return cls.TRAINING if tenth < 7 else cls.VALIDATION if tenth < 8 else cls.TEST
