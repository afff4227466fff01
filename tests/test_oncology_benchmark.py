"""A quick part of the benchmark on cancer charts."""

from benchmarks.oncology import pathology, unread_mcode


def test_pathology_reports_agree_with_the_registry(shared, vocabulary):
    shares = pathology(shared / "data", vocabulary, held_out=False, every=6)
    assert shares["T decided"].value > 0.4 and shares["N decided"].value > 0.5
    assert shares["T agreeing"].value > 0.9 and shares["N agreeing"].value > 0.9


def test_all_that_the_mcode_examples_hold_is_read(shared, vocabulary):
    assert unread_mcode(shared / "data", vocabulary) == []
