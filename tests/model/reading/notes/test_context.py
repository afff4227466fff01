import pytest

from model.chart import Kind
from model.reading.notes.context import context_at
from model.reading.notes.finding import Assertion, Context, Span
from model.reading.notes.tables import read_table
from model.terminology.concept import Route
from tests.model.reading.notes.conftest import WRITTEN

ASSERTIONS = {
    Assertion.AFFIRMED: [
        "Back pain, for which he received «radiation».",
        "No enlargement of the «brain metastases».",
        "Denies any change in «heart failure».",
        "History obtained from wife: «dementia».",
        "Like his father he has «asthma».",
        "Her risk of stroke is high given «diabetes».",
        "A family history of stroke, but has «asthma».",
        "MRI: no change in the known «brain metastases».",
        "The «brain metastases» are not improved.",
        "No significant interval growth of the «brain metastases».",
        "There has been no improvement in her «asthma».",
        "She has not only «asthma» but also hypertension.",
        "Gram negative «pneumonia».",
        "Denies stroke but has «asthma».",
        "No stroke, has «asthma».",
        "No pneumonia, mild «asthma».",
        "No stroke; «asthma».",
        "He does not have asthma and takes «metformin».",
        "Not on warfarin for «atrial fibrillation».",
        "She has had no treatment for her «asthma».",
        "Heart failure without pneumonia, «hypertension», asthma.",
        "History of heart failure, no stroke, «hypertension».",
        "Asthma (no pneumonia) and «hypertension».",
        "He cannot walk because of «heart failure».",
        "«Asthma» is not well controlled.",
        "Poorly controlled «diabetes» despite no missed doses.",
        "Wife reports he has «dementia».",
        "Per his daughter, he has «dementia».",
        "His son, who is at the bedside, says that he has «dementia».",
        "According to her husband she had a «stroke».",
        "Daughter is worried about his «dementia».",
        "Brought in by her mother with «pneumonia».",
        "Lives with his wife and has «asthma».",
        "A 35-year-old mother of two with «asthma».",
        "Her mother had a stroke, and she has «asthma».",
        "A man with a family history of stroke presents with «pneumonia».",
        "Scheduled for surgery for «breast cancer».",
        "We discussed her «breast cancer».",
        "Declined chemotherapy for «breast cancer».",
        "ER-negative «breast cancer».",
        "Node negative «breast cancer».",
        "High-risk «breast cancer».",
        "«Colonoscopy» was negative.",
        "Hold «metformin» if eGFR falls below 30.",
        "«Asthma», likely allergic.",
        "«Pneumonia», no stroke.",
        "«Asthma», HIV negative.",
        "Will continue «warfarin».",
        "«Warfarin», goal INR 2-3.",
        "«Heart failure» is stable and pneumonia was ruled out.",
        "It is not surprising that his «asthma» is worse.",
        "Non-compliant with «metformin».",
        "No longer driving since his «stroke».",
        "Advised to quit «chewing tobacco».",
        "No bleeding was seen on «colonoscopy».",
        "She has not needed her inhaler for «asthma».",
    ],
    Assertion.NEGATED: [
        "Has not yet started «chemotherapy».",
        "He was not given «warfarin».",
        "She was not started on «warfarin».",
        "«Warfarin» was not given.",
        "«Insulin» was never needed.",
        "He has never used «insulin».",
        "«Stroke» has never been documented.",
        "Never diagnosed with «asthma».",
        "Denies «stroke».",
        "Denies asthma, pneumonia, «stroke».",
        "No pneumonia, severe «asthma», or stroke.",
        "No evidence of «pneumonia».",
        "No findings suspicious for «pneumonia».",
        "«Pulmonary embolism» was ruled out.",
        "«Pulmonary embolism» has been excluded.",
        "CT ruled out «pulmonary embolism».",
        "«Pneumonia» is not seen.",
        "She remains «seizure»-free.",
        "He has never taken «warfarin».",
        "No «bleeding» was seen on colonoscopy.",
        "He doesn’t have «asthma».",
        "She has never been diagnosed with «diabetes».",
        "Never treated for «tuberculosis».",
        "«HIV» negative.",
        "«HIV» and tuberculosis were negative.",
        "Neither stroke nor «dementia».",
        "No personal or family history of «breast cancer».",
        "No asthma with exercise, «stroke» or dementia.",
        "Without asthma, «stroke» or dementia.",
        "Refused «chemotherapy».",
        "«Chemotherapy»-naive.",
        "There is no evidence that the patient has «dementia».",
        "On examination the patient appeared well and had no history of\n«stroke».",
        "NO HISTORY OF «STROKE»",
        "She is not currently «pregnant».",
        "I do not think that he has «dementia».",
        "History of «stroke» denied.",
    ],
    Assertion.DOUBTED: [
        "We can neither confirm nor exclude «pneumonia».",
        "We could not confidently rule out «pneumonia».",
        "«Pneumonia» is difficult to rule out.",
        "It is hard to exclude «pneumonia».",
        "Cannot say whether this is «pneumonia».",
        "We are unable to exclude a «pulmonary embolism».",
        "«Pulmonary embolism» cannot be ruled out.",
        "«Pulmonary embolism» can't be entirely excluded.",
        "This does not rule out «pneumonia».",
        "r/o «pneumonia»",
        "Suspicious for «pneumonia».",
        "?«PE»",
        "Dyspnea, ? «pneumonia»",
        "«Pneumonia»?",
        "«Pneumonia» vs. heart failure.",
        "Pneumonia vs. «heart failure».",
        "No stroke, possible «dementia».",
        "«Pneumonia» is suspected.",
        "Differential includes pneumonia, «heart failure» and asthma.",
        "It is not known whether he had a «stroke».",
        "The findings may well represent «pneumonia».",
        "Consider «pulmonary embolism».",
    ],
    Assertion.PLANNED: [
        "Will start «warfarin».",
        "Scheduled for «colonoscopy».",
        "«Colonoscopy» is scheduled.",
        "«Chemotherapy» begins next week.",
        "«Colonoscopy» on 3/4/2024.",
        "Plan: «colonoscopy»",
    ],
    Assertion.HYPOTHETICAL: [
        "Call if he has a «seizure».",
        "Return for «seizure».",
        "At increased risk of «stroke».",
        "Warfarin for «stroke» prevention.",
        "«Pneumonia» prophylaxis.",
        "Screening for «breast cancer».",
        "We discussed «chemotherapy».",
        "She was offered «chemotherapy».",
        "Return if any of these occur:\n- «seizure»",
        "Should she develop «pneumonia», admit.",
    ],
    Assertion.OTHER_PERSON: [
        "A sister of hers died from «ovarian cancer».",
        "Her husband has cancer and he is on «chemotherapy».",
        "She takes care of her husband, who suffers from «dementia».",
        "Her aunt had «breast cancer».",
        "Mother had asthma but no «diabetes».",
        "Father died of a «stroke» at 60.",
        "The patient's brother has «asthma».",
        "Family history is significant for «asthma» in his mother.",
        "«Breast cancer» in her mother and sister.",
        "«Breast cancer» (mother).",
        "«Diabetes» runs in the family.",
        "Lives with his mother, who has «dementia».",
        "He cares for his wife with «dementia».",
        "Born to a mother with «HIV».",
        "Both her mother and her sister had «breast cancer».",
        "She reports that her father had a «stroke».",
        "Her mother was found to have «breast cancer».",
    ],
}


@pytest.mark.parametrize(("assertion", "text"), [(key, text) for key, texts in ASSERTIONS.items() for text in texts])
def test_assertion(finding_at, assertion, text):
    assert finding_at(text).context.assertion is assertion


@pytest.mark.parametrize("text", ["No «asthma» symptoms.", "«COPD» treatments: none"])
def test_denying_an_aspect_says_nothing_of_the_disease(findings_at, text):
    assert findings_at(text) == []


def test_a_finding_carries_the_cue_that_decided_it(finding_at):
    assert finding_at("No evidence of «pneumonia».").context.cue == "no evidence of"


@pytest.mark.parametrize(
    ("text", "historical", "ended"),
    [
        ("She has «asthma».", False, False),
        ("History of asthma, «stroke».", True, False),
        ("s/p «hysterectomy»", True, False),
        ("«Stroke» at age 16.", True, False),
        ("History of stroke, presents with «pneumonia».", False, False),
        ("A 2-day history of «pneumonia».", False, False),
        ("«Warfarin» was stopped.", True, True),
        ("Stopped «warfarin» and started aspirin.", True, True),
        ("Stopped warfarin and started «aspirin».", False, False),
        ("«Warfarin» was not stopped.", False, False),
        ("Switched from warfarin to «apixaban».", False, False),
        ("«Pneumonia», resolved.", True, True),
        ("«Pneumonia» has not resolved.", False, False),
        ("Former «alcohol use».", True, True),
        ("«Warfarin» for atrial fibrillation was discontinued.", True, True),
        ("Warfarin for «atrial fibrillation» was discontinued.", False, False),
        ("Stop «metformin» if eGFR falls.", False, False),
        ("Quit «chewing tobacco» 10 years ago.", True, True),
        ("«Smoker» for 20 years, quit in 2010.", True, True),
        ("Completed 6 cycles of «chemotherapy».", True, True),
        ("No longer takes «metformin».", True, True),
        ("Will stop «warfarin» if he bleeds.", False, False),
    ],
)
def test_past_and_ended(finding_at, text, historical, ended):
    context = finding_at(text).context
    assert (context.historical, context.ended) == (historical, ended)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Allergic to «penicillin».", Kind.ALLERGY),
        ("«Aspirin» allergy.", Kind.ALLERGY),
        ("Allergic to «egg».", Kind.ALLERGY),
        ("Allergies: penicillin (rash), «aspirin»", Kind.ALLERGY),
        ("Allergic to penicillin, takes «aspirin».", Kind.DRUG),
        ("Takes «aspirin», penicillin allergy.", Kind.DRUG),
        ("NKDA. On «aspirin».", Kind.DRUG),
        ("«Potassium» 20 mEq daily.", Kind.DRUG),
        ("«Potassium» 4.1 mEq/L.", Kind.OBSERVATION),
    ],
)
def test_kind(finding_at, text, kind):
    assert finding_at(text).kind is kind


@pytest.mark.parametrize(
    ("text", "route"),
    [
        ("«Hydrocortisone» 1% cream.", Route.TOPICAL),
        ("Inhaled «budesonide».", Route.INHALED),
        ("«Prednisone» 10 mg PO daily.", Route.SYSTEMIC),
        ("«Prednisone» and albuterol inhaler.", Route.UNSTATED),
    ],
)
def test_route(finding_at, text, route):
    assert finding_at(text).route is route


def test_the_salt_of_a_drug_is_no_finding(findings_at):
    assert [each.concept.name for each in findings_at("«Losartan potassium» 25 mg.")] == ["losartan"]


@pytest.mark.parametrize("text", ["Chest pain with «radiation» to the arm.", "Eats «egg» daily."])
def test_a_word_in_its_everyday_sense_is_no_finding(findings_at, text):
    assert findings_at(text) == []


def test_any_words_have_a_context():
    text = "Feels well.\nShe denied owning a smartphone in 2011."
    context = context_at(text, Span(text.index("smart"), text.index(" in")), WRITTEN)
    assert (context.assertion, str(context.when)) == (Assertion.NEGATED, "2011")


def test_words_outside_any_sentence_have_the_plain_context():
    assert context_at("No pain.   ", Span(9, 10), None) == Context()


@pytest.mark.parametrize("name", ["cues.tsv", "sections.tsv"])
def test_tables_are_sorted_and_repeat_nothing(name):
    rows = [tuple(row) for row in read_table(name)]
    assert rows == sorted(set(rows))
