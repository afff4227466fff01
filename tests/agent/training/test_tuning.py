import json
import re

import pytest
from typer.testing import CliRunner

from agent.cli.app import app
from agent.training.sentences import read_entailments, read_similarities
from model.errors import InputError
from model.learned.encoder.cache import Encoders
from model.learned.training import encoder as tuning
from tests.model.learned.encoder.seeded import WORDS

PAIRS = [
    {"sentence1": a, "sentence2": b, "score": 5 * (n % 2)}
    for n, (a, b) in enumerate(zip(WORDS[:12], WORDS[12:], strict=False))
]


def lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_tuning_raises_the_correlation_and_gives_an_encoder_that_loads(bert, on_cpu, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "LEARNING_RATE", 1e-3)  # these weights are random, not pretrained
    sts = lines(tmp_path / "sts.jsonl", PAIRS)
    nli = lines(
        tmp_path / "nli.jsonl",
        [{**pair, "gold_label": "entailment" if pair["score"] else "contradiction"} for pair in PAIRS],
    )
    arguments = [tmp_path / "tuned", "--base", bert, "--sts", sts, "--nli", nli, "--test", sts, "--steps", 20]
    output = CliRunner().invoke(app, ["train", "encoder", *map(str, arguments)], catch_exceptions=False).output
    before, after = map(float, re.search(r"sts.jsonl +(\S+) +(\S+)", output).groups())
    assert before < 0.7 < after
    tuned = Encoders(on_cpu).named(str(tmp_path / "tuned"))
    cosines = (tuned.sentences(WORDS[:12]) * tuned.sentences(WORDS[12:24])).sum(axis=1)
    assert cosines[1::2].min() > cosines[::2].max()


def test_a_folder_in_use_is_not_overwritten(bert):
    with pytest.raises(InputError, match="already in use"):
        CliRunner().invoke(app, ["train", "encoder", str(bert), "--sts", "sts.jsonl"], catch_exceptions=False)


def test_a_pair_with_no_agreed_label_is_left_out(tmp_path):
    path = lines(tmp_path / "nli.jsonl", [{"a": "x", "b": "y", "gold_label": label} for label in ("-", "Neutral")])
    assert [pair.label for pair in read_entailments(path)] == [1]


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    clean = lines(tmp_path / "clean.jsonl", PAIRS)
    (tmp_path / "saved.jsonl").write_bytes(b"\xef\xbb\xbf" + clean.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read_similarities(tmp_path / "saved.jsonl") == read_similarities(clean)


@pytest.mark.parametrize("line", ['{"a": "x", "b": "y", "score": 50}', '{"a": "x", "score": 1}', "[1]", "x\ty\t1"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "sts.jsonl").write_text(f"{json.dumps(PAIRS[0])}\n{line}")
    with pytest.raises(InputError, match=r"Line 2 of .* score from 0 to 5"):
        read_similarities(tmp_path / "sts.jsonl")
