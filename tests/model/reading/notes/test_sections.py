import pytest

from model.chart import Kind
from model.reading.notes.finding import Assertion


@pytest.mark.parametrize(
    ("text", "assertion"),
    [
        ("Family history:\n«Stroke»\nAsthma", Assertion.OTHER_PERSON),
        ("FAMILY HISTORY\n\n- asthma\n\n- «stroke»", Assertion.OTHER_PERSON),
        ("## Family History\nAsthma.\n\n«Stroke».", Assertion.OTHER_PERSON),
        ("**Family history:** asthma. «Stroke».", Assertion.OTHER_PERSON),
        ("Family history:\nAsthma: no\n«Stroke»: yes", Assertion.OTHER_PERSON),
        ("Family history:\nMaternal side:\n- «stroke»", Assertion.OTHER_PERSON),
        ("Family history:\nAsthma\nAssessment:\n«Stroke»", Assertion.AFFIRMED),
        ("Family history:\nAsthma\nPMH: «stroke»", Assertion.AFFIRMED),
        ("Family history:\nAsthma\n\n«Stroke» last year.", Assertion.AFFIRMED),
        ("# Family history\nAsthma\n# Neurology\n«Stroke»", Assertion.AFFIRMED),
        ("FH: asthma\n«Stroke»: yes", Assertion.AFFIRMED),
        ("FH: asthma. She had a «stroke».", Assertion.AFFIRMED),
        ("FH: asthma PMH: «stroke»", Assertion.AFFIRMED),
        ("Family history: noncontributory. 58F with «stroke».", Assertion.AFFIRMED),
        ("Denies the following:\n- asthma\n- «stroke»", Assertion.NEGATED),
        ("Denies the following:\n- asthma\nHad a «stroke».", Assertion.AFFIRMED),
        ("Differential:\n1. Pneumonia\n2. «Heart failure»", Assertion.DOUBTED),
        ("## Plan\n- «colonoscopy»", Assertion.PLANNED),
        ("## Plan\n- continue «metformin»", Assertion.AFFIRMED),
        ("## Plan\n- s/p «colonoscopy», repeat in 5 years", Assertion.AFFIRMED),
        ("## Plan\nThe following procedures were conducted:\n- «colonoscopy»", Assertion.AFFIRMED),
    ],
)
def test_a_heading_governs_its_section_and_no_more(finding_at, text, assertion):
    assert finding_at(text).context.assertion is assertion


@pytest.mark.parametrize("text", ["PMH: asthma, «stroke»", "Past Medical History\r\n1. Asthma\r\n2. «Stroke»"])
def test_past_history_is_historical_and_undated(finding_at, text):
    context = finding_at(text).context
    assert (context.assertion, context.historical, context.when) == (Assertion.AFFIRMED, True, None)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Allergies:\n- «aspirin»\nMedications:\n- warfarin", Kind.ALLERGY),
        ("Allergies:\n- aspirin\nMedications:\n- «warfarin»", Kind.DRUG),
        ("Allergies: aspirin. Takes «warfarin».", Kind.DRUG),
        ("Allergies:\nAspirin\nShe is well.\n«Warfarin» 5 mg", Kind.DRUG),
        ("Allergies: NKDA. «Warfarin» 5 mg daily.", Kind.DRUG),
    ],
)
def test_drugs_under_allergies_are_allergies(finding_at, text, kind):
    assert finding_at(text).kind is kind
