import pytest

from model.reading.notes.finding import Assertion


@pytest.mark.parametrize(
    "text",
    [
        "Seizures: none\nStroke:no\n«Asthma»: yes",
        "Stroke: no, «Asthma»: yes",
        "Stroke: No «Asthma»: Yes Dementia: No",
        "«Asthma»: yes; Stroke: no",
        "«Asthma»? Y",
        "seizures: no stroke: no «asthma»: yes",
        "[ ] Stroke [x] «Asthma»",
        "Stroke ☐ «Asthma» ☒",
        "«Asthma»: [x] Yes [ ] No",
        "«Asthma»: Yes [x] No [ ]",
        "| «Asthma» | Yes |",
        "Have you ever had «asthma»? Yes",
        "«Asthma»: no change",
        "«Asthma»:\n- continue albuterol",
        "prior «hysterectomy»: yes",
    ],
)
def test_yes(finding_at, text):
    assert finding_at(text).context.assertion is Assertion.AFFIRMED


@pytest.mark.parametrize(
    "text",
    [
        "Seizures: none\n«Stroke»:no\nAsthma: yes",
        "Asthma: Yes «Stroke»: No Dementia: Yes",
        "«Diabetes»? N",
        "«Heart failure» [N]",
        "«seizures»: no stroke: no asthma: yes",
        "«Stroke» No",
        "«Stroke»: Patient denies",
        "«Seizures» - none",
        "«Stroke»\tNo",
        "«Stroke» ........ no",
        "«Stroke»:\nNo",
        "«stroke» history: never",
        "«Stroke» or seizure: denied",
        "«Stroke» (Y/N): N",
        "«Stroke»: [ ] Yes [x] No",
        "«Stroke»: Yes [ ] No [x]",
        "| «Stroke» | No | 2023 |",
        "«Stroke»: no history",
    ],
)
def test_no(finding_at, text):
    assert finding_at(text).context.assertion is Assertion.NEGATED


@pytest.mark.parametrize(
    "text",
    [
        "«Stroke»:\nAsthma: yes",
        "Asthma: yes\n«Stroke»:",
        "«Stroke»: yes/no",
        "«Stroke»: ____",
        "[ ] «Stroke» [x] Asthma",
        "«Stroke»: [ ] Yes [ ] No",
        "Have you had a «stroke»?",
        "| «Stroke» | |",
    ],
)
def test_an_unanswered_item_is_no_finding(findings_at, text):
    assert findings_at(text) == []
