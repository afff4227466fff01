"""Encodes each line of a file, and does nothing else."""

import sys
from pathlib import Path

from model.learned.encoder.cache import Encoders
from model.learned.profiles import MINILM, ModelSettings

_AT_A_TIME = 5000

if __name__ == "__main__":
    encoder, lines = Encoders(ModelSettings()).named(MINILM), Path(sys.argv[1]).read_text(encoding="utf-8").split("\n")
    for start in range(0, len(lines), _AT_A_TIME):
        encoder.sentences(lines[start : start + _AT_A_TIME])
