"""Our encoder against sentence-transformers in fp32, on text with no repeats. It exits with 1 below the target.

python -m benchmarks.encoding --text ../shared/data/text/assertions.jsonl    the default encoder, on the CPU
python -m benchmarks.encoding --gpu    a BERT-base of seeded random weights and generated text: it needs no network
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np
from sentence_transformers import SentenceTransformer

from model.learned.encoder.cache import Encoders
from model.learned.profiles import MINILM, ModelSettings
from tests.model.learned.encoder.seeded import WORDS, write_bert

ROUNDS = 3
CPU_TARGET, GPU_TARGET = 4, 3  # times as fast
LEAST_COSINE = 0.99


def compare(name: str, texts: list[str], settings: ModelSettings, *, target: float) -> None:
    ours = Encoders(settings).named(name)
    theirs = SentenceTransformer(name, device=settings.device)

    def afresh() -> np.ndarray:
        ours.forget()
        return ours.sentences(texts)

    runs = [(_timed(afresh), _timed(lambda: theirs.encode(texts, normalize_embeddings=True))) for _ in range(ROUNDS)]
    our_seconds, their_seconds = (min(seconds for seconds, _ in side) for side in zip(*runs, strict=True))
    (_, vectors), (_, reference) = runs[0]
    ratio, cosine = their_seconds / our_seconds, (vectors * reference).sum(axis=1).mean()
    print(
        f"{len(texts)} texts on {ours.device}: {len(texts) / our_seconds:.0f} a second in {ours.precision} against "
        f"{len(texts) / their_seconds:.0f}, {ratio:.2f} times as fast (target {target}), at a mean cosine of "
        f"{cosine:.4f} (target {LEAST_COSINE})"
    )
    if ratio < target or cosine < LEAST_COSINE:
        sys.exit(1)


def _timed(encode: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    vectors = encode()
    return time.perf_counter() - start, vectors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--text", type=Path, help="JSON Lines, each with a sentence")
    source.add_argument("--gpu", action="store_true")
    arguments = parser.parse_args()
    if arguments.text:
        sentences = (
            json.loads(line)["sentence"].lower() for line in arguments.text.read_text(encoding="utf-8").splitlines()
        )
        compare(MINILM, list(dict.fromkeys(sentences)), ModelSettings(device="cpu"), target=CPU_TARGET)
        return
    random = Random(0)
    texts = list(dict.fromkeys(" ".join(random.choices(WORDS, k=random.randint(4, 40))) for _ in range(20_000)))
    with tempfile.TemporaryDirectory() as folder:
        bert = write_bert(Path(folder), width=768, layers=12)
        compare(str(bert), texts, ModelSettings(device="cuda"), target=GPU_TARGET)


if __name__ == "__main__":
    main()
