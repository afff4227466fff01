"""How many of the names that the rules take from real notes are not the patient's, with and without the second reader.

    python -m benchmarks.second_reader ../shared/data

The sample is random among the diagnoses and drugs, symptoms aside, that the rules affirm in notes that training never
saw. Each would rule a patient out of a study that bars a history of it. Its labels are model-labelled.
"""

import argparse
from functools import cache
from pathlib import Path

from agent.training.mentions import read_labels
from agent.training.public import PublicData
from benchmarks.accuracy.figures import share
from benchmarks.pages import DOCS, fill, markdown
from model.chart import Note
from model.judges.rules.verify import THE_PATIENTS
from model.learned.profiles import ModelSettings
from model.learned.second_reader.opinion import SecondOpinion
from model.learned.second_reader.reader import SecondReader
from model.reading.notes.finding import Assertion, Finding
from model.reading.notes.reader import read_note
from model.screening import Claim, Evidence, Says
from model.terminology.vocabulary import load_vocabulary

SAMPLE = Path(__file__).with_name("second_reader_sample.tsv")


def measure(data: Path) -> list[tuple[bool, bool, bool]]:
    """For each name that the rules take: whether it is the patient's, and whether the reader agrees, and refuses."""
    texts, vocabulary = PublicData(data).notes(), load_vocabulary()
    opinion = SecondOpinion(SecondReader(ModelSettings()), (Note(id, None, text) for id, text in texts.items()))

    @cache
    def affirmed(id: str) -> dict[int, Finding]:
        findings = read_note(Note(id, None, texts[id]), vocabulary).findings
        return {each.span.start: each for each in findings if each.context.assertion == Assertion.AFFIRMED}

    found = []
    for label in read_labels(SAMPLE):
        if finding := affirmed(label.note).get(label.start):
            claim = Claim(finding.span.start, finding.span.end, Says.PAST)
            quote = Evidence(
                label.note, None, finding.concept.name, finding.sentence.of(texts[label.note]), claim=claim
            )
            found.append(
                (label.says in THE_PATIENTS, opinion.agrees(quote, THE_PATIENTS), opinion.refuses(quote, THE_PATIENTS))
            )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    found = measure(parser.parse_args().data)
    shares = {
        "Not the patient's, of those that the rules take": [not is_true for is_true, _, _ in found],
        "**Not the patient's, of those that both readers take**": [
            not is_true for is_true, agrees, _ in found if agrees
        ],
        "**True ones that still rule out**": [agrees for is_true, agrees, _ in found if is_true],
        "True ones that no longer put the patient on a list": [refuses for is_true, _, refuses in found if is_true],
    }
    rows = [(name, f"{sum(each)} of {len(each)}", share(sum(each), len(each))) for name, each in shares.items()]
    table = markdown(("Names", "Count", "Share (95% interval)"), rows)
    print(table)
    fill(DOCS / "second-reader.md", "figures", table)


if __name__ == "__main__":
    main()
