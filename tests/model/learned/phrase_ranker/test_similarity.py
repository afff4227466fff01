from dataclasses import replace

import numpy as np
import pytest

from model.chart import Kind, Status
from model.errors import InputError
from model.learned.models import load_models
from model.learned.phrase_ranker.calibration import fit_calibration
from model.learned.phrase_ranker.classifier import CLASSES
from model.learned.phrase_ranker.similarity import phrase_signals
from model.learned.profiles import ModelSettings
from tests.model.learned.compose.charts import fact, reading


@pytest.fixture
def signal(models, vocabulary):
    def compare(text, *visits, note=""):
        chart = models.encode_chart(reading(vocabulary, *visits, note=note))
        return phrase_signals(chart, models.ranker.encode_criteria([text]), models.calibration)[0]

    return compare


def test_the_nearest_phrase_need_share_no_word_and_is_quoted_exactly(signal):
    note = "Seen today.  He had a heart attack last spring. Mild eczema."
    nearest = signal("Myocardial infarction", note=note).nearest
    assert note[nearest.start :].startswith(nearest.quote)
    assert nearest.quote == "He had a heart attack last spring."


@pytest.mark.parametrize("note", ["Denies stroke.", "Her mother had a stroke.", "Possible stroke."])
def test_what_is_not_affirmed_counts_for_s_but_is_no_evidence(signal, note):
    found = signal("Stroke", note=note)
    assert (found.nearest, found.similarity) == (None, 0)
    assert found.cosines[0] > 0.5


def test_a_refuted_record_is_no_evidence(signal):
    assert signal("Stroke", [fact("Stroke", status=Status.REFUTED)]).nearest is None


def test_phrases_are_compared_only_within_a_class(signal):
    drug, diagnosis = signal("Taking warfarin; asthma", [fact("Warfarin 5 mg", Kind.DRUG)]).cosines
    assert drug > 0.6
    assert diagnosis is None


def test_the_papers_history_of_cva_meets_a_stroke_and_not_a_scan(signal):
    found = signal("History of CVA", note="Patient has normal brain MRI. Patient has history of stroke.")
    assert found.nearest.quote == "Patient has history of stroke."


def test_known_and_guessed_classes_keep_their_order(models):
    phrases = ["started on apixaban", "NSTEMI", "laparoscopic hernia repair", "warfarin"]
    assert [CLASSES[index] for index in models.ranker.classify(phrases)] == ["drug", "diagnosis", "procedure", "drug"]


def test_an_allergy_to_a_drug_is_not_taking_it(signal):
    assert signal("Taking warfarin", [fact("Warfarin", Kind.ALLERGY)]).nearest is None


@pytest.mark.parametrize(
    ("phrase", "kind"),
    [
        ("worsening shortness of breath", Kind.DIAGNOSIS),
        ("started on apixaban", Kind.DRUG),
        ("laparoscopic hernia repair", Kind.PROCEDURE),
        ("serum sodium 131", Kind.OBSERVATION),
        ("NSTEMI", Kind.DIAGNOSIS),
        ("History of CVA", Kind.DIAGNOSIS),
        ("Any known past medical history of AKI", Kind.DIAGNOSIS),
        ("s/p CABG", Kind.PROCEDURE),
        ("History of worsening shortness of breath", Kind.DIAGNOSIS),
    ],
)
def test_a_phrase_is_classed(models, phrase, kind):
    assert CLASSES[models.ranker.classify([phrase])[0]] == kind


def test_cosines_are_exact_and_so_the_same_in_any_order_of_addition(models):
    vectors = models.embed(["stroke", "takes warfarin daily", "heart attack", "cerebral infarction"])
    assert vectors.dtype == np.float32
    assert np.array_equal(vectors @ vectors.T, vectors.astype(float) @ vectors.T.astype(float))


def test_calibration_undoes_an_encoders_own_scale():
    same, other, asked = np.array([0.6, 0.8, 0.9]), np.array([0.2, 0.3, 0.5]), np.array([0.1, 0.55, 0.9])
    wide, narrow = fit_calibration(same=same, other=other), fit_calibration(same=0.8 + same / 5, other=0.8 + other / 5)
    assert narrow(0.8 + asked / 5) == pytest.approx(wide(asked))
    assert wide(asked) == pytest.approx([0, 0.5, 1], abs=0.01)


def test_another_encoder_gets_its_own_calibration_and_leaves_compose_on_its_own(
    models, bert, vocabulary, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    other = load_models(replace(models.settings, profile="biobert", encoder=str(bert)), vocabulary)
    assert other.calibration != models.calibration
    assert other.compose_encoder.version == models.compose_encoder.version
    assert other.version != models.version


def test_the_biobert_profile_warns_of_its_licence_unless_its_encoder_is_replaced():
    assert "non-commercial" in ModelSettings("biobert").chosen.notice
    assert not ModelSettings("biobert", encoder="our-own").chosen.notice


def test_an_unknown_profile_lists_the_known(vocabulary):
    with pytest.raises(InputError, match="compact or biobert"):
        load_models(ModelSettings("large"), vocabulary)
