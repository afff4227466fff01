import pytest

from model.reading.notes.phrases import split_phrases
from model.reading.notes.sentences import LONGEST_SENTENCE, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee gave 2.5 mg p.o. daily.", "ECOG 2.", "Cycle 1 is next."],
        ["E. coli grew, e.g. in urine.", "Hepatitis C.", "No fever."],
        ["Seen by [**Name. First**] today.", "Diabetes? No"],
    ],
)
def test_sentences_of_a_line(sentences):
    text = " ".join(sentences)
    assert [span.of(text) for span in split_sentences(text)] == sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("- gout\r\n2) asthma\n\n • stroke ", ["gout", "asthma", "stroke"]),
        ("Stroke: no\nasthma", ["Stroke: no", "asthma"]),
        ("No history of\nStroke.", ["No history of\nStroke."]),
        ("No fever.Has a cough.", ["No fever.", "Has a cough."]),
    ],
)
def test_lines(text, sentences):
    assert [span.of(text) for span in split_sentences(text)] == sentences


@pytest.mark.parametrize("text", ["word " * 2000, "x" * 10_000])
def test_a_run_without_punctuation_is_cut_and_loses_nothing(text):
    pieces = [span.of(text) for span in split_sentences(text)]
    assert max(map(len, pieces)) <= LONGEST_SENTENCE
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("An old man with head and neck cancer, no fever.", ["An old man", "head and neck cancer", "no fever"]),
        ("Pneumonia without effusion (disorder)", ["Pneumonia", "without effusion"]),
        ("Platelets > 100,000 or treated with steroids", ["Platelets > 100,000", "treated with steroids"]),
    ],
)
def test_phrases(text, phrases):
    assert [span.of(text) for span in split_phrases(text)] == phrases
