from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.assertions import measure
from model.dates import When
from model.reading.caches import forget_texts
from model.reading.notes import reader
from model.reading.notes.finding import Assertion
from model.reading.notes.findings import ReadSentence
from model.reading.notes.sentences import LONGEST_SENTENCE

WORDS = (
    "no if mother stopped stroke warfarin HbA1c BP ER stage IV yes ago years since in March from to now PMH "
    "at age child His wife She the surgery planned ppd for 32+ weeks scored on MoCA "
    "8.1 150/90 2011 3/4/19 0/0/0000 999 % [x] [ ] ( ) : , . ? - + | # İ ſ ٣ ²"
)
PIECES = [*WORDS.split(), "\n", "\n\n", "\r\n", "\t", "\u00a0", "  "]
TEXTS = st.text() | st.builds(str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(PIECES), max_size=40))
DAYS = st.none() | st.dates().map(When.day) | st.sampled_from([When.day(date.min), When.day(date.max)])


@given(text=TEXTS, when=DAYS)
def test_every_span_is_trimmed_and_inside_its_sentence(read, text, when):
    note = read(text, when)
    for item in (*note.findings, *note.phrases):
        assert 0 <= item.sentence.start <= item.span.start < item.span.end <= item.sentence.end <= len(text)
        assert item.sentence.of(text) == item.sentence.of(text).strip()
        assert item.context.when is None or item.context.when.earliest <= item.context.when.latest


@given(text=TEXTS)
def test_a_note_reads_the_same_whatever_was_read_before(read, text):
    read(f"Family history:\n{text}")
    remembered = read(text)
    forget_texts()
    assert read(text) == remembered


@pytest.mark.parametrize(
    "unit", ["no ", "stroke, ", "(", "1", "1/", " ", "a: ", "[x] ", "HbA1c 7 in 2011, ", "| a ", "| HbA1c | 7 |\n", "-"]
)
def test_the_work_on_a_note_grows_with_its_length(read, monkeypatch, unit):
    """The costly steps see one sentence at a time, and no sentence is long."""
    lengths = []
    monkeypatch.setattr(reader, "_read_sentence", lambda text, *_: lengths.append(len(text)) or ReadSentence((), ()))
    text = unit * (20_000 // len(unit))
    read(text)
    assert max(lengths, default=0) <= LONGEST_SENTENCE
    assert sum(lengths) <= 2 * len(text)


def test_a_finding_quotes_its_own_sentence(read):
    text = "Feels well.  \n - Today's eGFR 64. Return soon."
    (finding,) = read(text).findings
    assert (finding.span.of(text), finding.sentence.of(text)) == ("eGFR", "Today's eGFR 64.")


def test_phrases_carry_their_context(read):
    phrases = read("Denies chest pain but has a cough. Mother had gout.").phrases
    assert [phrase.context.assertion for phrase in phrases] == [
        Assertion.NEGATED,
        Assertion.AFFIRMED,
        Assertion.OTHER_PERSON,
    ]


def test_negation_on_the_public_sentences(shared):
    assert measure(shared / "data/text/assertions.jsonl")["all"]["negation"].f1 >= 0.96
