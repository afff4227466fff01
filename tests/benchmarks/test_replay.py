import pytest

from benchmarks.language_model.replay import Replay, digests, fingerprint, words
from tests.chat_server import Asked

CITED = "He had a stroke: it was in May."


def request(*passages, criterion="History of stroke"):
    numbered = [f'[{number}] "{text}"' for number, text in enumerate(passages, 1)]
    lines = ["Patient: male, aged 70.", *numbered, "Today: 2025-01.", f'Exclusion criterion: "{criterion}"']
    return Asked("reading", "Judge it.", "\n".join(lines), None)


@pytest.mark.parametrize(
    ("asked", "verdict", "passages", "counted"),
    [
        (request("He is well.", CITED), "met", [2], "exact"),
        (request(CITED, "He has gout."), "met", [1], "other passages"),
        (request("A.", "B.", "He had a stroke:", "it was in May."), "met", [3], "other passages"),
        (request(f"He is well. {CITED}"), "met", [1], "other passages"),
        (request("He is well.", "He had a stroke:"), "unknown", [], "cited passage gone"),
        (request("He is well.", CITED, criterion="History of gout"), "unknown", [], "never asked"),
    ],
)
def test_an_answer_stands_only_while_what_it_cites_is_there(asked, verdict, passages, counted):
    keys = dict(zip(("request", "question"), digests(request("He is well.", CITED)), strict=True))
    replay = Replay([keys | {"reason": "So.", "passages": [2], "verdict": "met", "cited": [fingerprint(words(CITED))]}])
    reply = replay(asked)
    assert (reply["verdict"], reply["passages"], dict(replay.counts)) == (verdict, passages, {counted: 1})
    assert len(replay.missed) == (verdict == "unknown")
