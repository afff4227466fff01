"""Tables of a criterion, a chart and the verdict. A chart that is a text is one recent note."""

from tests.model.invented import chart, note
from tests.model.judges.rules.cases import judgment_of, table


def verdicts(*cases):
    @table(("criterion", "records", "verdict"), cases)
    def test(criterion, records, verdict, vocabulary):
        patient = chart(note(records)) if isinstance(records, str) else chart(*records)
        judgment = judgment_of(criterion, patient, vocabulary)
        assert judgment.verdict == verdict, judgment.explanation
        texts = {each.resource: each.text for each in patient.notes}
        for evidence in (each for each in judgment.evidence if each.resource in texts):
            assert texts[evidence.resource][evidence.start :].startswith(evidence.quote)
            assert evidence.start <= evidence.claim.start < evidence.claim.end <= evidence.start + len(evidence.quote)

    return test
