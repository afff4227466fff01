"""How many of the registry's criteria the grammar understands in full, and how many of those it misreads.

    python -m benchmarks.understanding ../shared/data

The grammar was developed on three quarters of the studies, chosen by a hash of their ids. All figures are from the
rest.

A criterion is *answerable* unless it has one of the words of `_BEYOND_A_CHART`, or only permits something. That is
decided from its text alone, with nothing of the grammar or the vocabulary. It is *understood* if its rule has no unread
word and one reading. An answerable criterion of which any part was left to a person is not understood.

`--sample SEED` prints 100 understood criteria with their readings, as rows for understanding_audit.tsv. A judgment
there counts only while its criterion is still read in the same way.
"""

import argparse
import csv
import random
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from agent.studies.read import read_studies
from model.criteria.tree import ForPerson, leaves
from model.plan.drafting import draft_rule
from model.plan.plan import PlannedRule
from model.study import Criterion
from model.terminology.vocabulary import load_vocabulary

AUDIT = Path(__file__).with_name("understanding_audit.tsv")
_SAMPLE_SIZE = 100
_FILES = ("more-studies.jsonl.gz", "studies-v2.jsonl.gz")

# The beginnings of words, by what they ask about.
_BEYOND_A_CHART = {
    "consent": "consent|assent|signed|signing|authori[sz]|guardian|legal",
    "will": "willing|unwilling|agree|refus|declin|wish|desir|intend|intent|motivat|interested|plans? to"
    "|planning|commit",
    "ability": r"able\b|unable|abilit|inabilit|capab|incapa|cannot|can not|comply|complian|non-?complian|adhere"
    "|cooperat",
    "opinion": "opinion|judg|discretion|deem|investigator|sponsor|suitab|unsuitab|appropriate|inappropriate|candidate",
    "foresight": "would|could|might|likely|unlikely|expected|anticipat|interfer|preclud|jeopardi|confound"
    "|contra-?indicat",
    "contraception": "contracepti|birth control|abstinen|abstain|refrain|condom",
    "language": r"english|spanish|french|language|speak|fluen|litera|illitera|understand|read\b|communicat",
    "daily life": r"resid(e|ing)|living|lives|travel|access\b|phone|smartphone|internet|insur|employ|student"
    "|prison|school",
    "the study itself": r"participat(e|ing|ion)|enrolled|(this|another|other) (clinical )?(study|trial|protocol)"
    "|availab",
    "other people": r"partner|spouse|caregiver|carer|parents?\b|donor|household",
}
_BEYOND = re.compile(rf"\b(?:{'|'.join(_BEYOND_A_CHART.values())})", re.IGNORECASE)
_PERMITS = re.compile(r"\b(?:not specified|see disease char|(?<!not )(?<!not be )(?:allowed|permitted))", re.IGNORECASE)
_DEMANDS = re.compile(r"\b(?:no|must|if|unless|except|provided|at least)\b|[;(\n]|\. ", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Share:
    count: int
    total: int

    @property
    def value(self) -> float:
        return self.count / max(1, self.total)


def measure(data: Path, *, every: int = 1) -> dict[str, Share]:
    """`every` takes each nth held-out criterion, for a quick check."""
    vocabulary = load_vocabulary()
    held_out = _held_out(data)
    criteria = list(held_out.values())[::every]
    read = [(is_answerable(criterion.text), draft_rule(criterion, vocabulary)) for criterion in criteria]
    answerable = [parsed for could, parsed in read if could]
    shares = {
        "answerable": Share(sum(map(is_decided_by_chart, answerable)), len(answerable)),
        "all": Share(sum(parsed.understood and not parsed.for_person for _, parsed in read), len(read)),
        "for a person": Share(sum(parsed.for_person for _, parsed in read), len(read)),
    }
    return shares | _audited(held_out)


def sample(data: Path, seed: int) -> Iterator[str]:
    criteria = [item for item in _held_out(data).items() if is_answerable(item[1].text)]
    random.Random(seed).shuffle(criteria)
    read = ((place, criterion, draft_rule(criterion, load_vocabulary())) for place, criterion in criteria)
    for (study, position), criterion, parsed in islice((r for r in read if is_decided_by_chart(r[2])), _SAMPLE_SIZE):
        yield f"{study}\t{position}\t{_digest(parsed)}\t{criterion.section}\t{criterion.text!r}\t{parsed.in_words}"


def registry_criteria(data: Path) -> Iterator[tuple[str, int, Criterion]]:
    """Each with its study's id and its position there. Limits made from the age and sex fields are left out."""
    studies = {study.id: study for name in _FILES for study in read_studies(str(data / "registry" / name))}
    for study in studies.values():
        yield from ((study.id, i, criterion) for i, criterion in enumerate(study.criteria) if not criterion.is_limit)


def is_held_out(study: str) -> bool:
    return zlib.crc32(study.encode()) % 4 == 0


def is_answerable(text: str) -> bool:
    return not _BEYOND.search(text) and not (_PERMITS.search(text) and not _DEMANDS.search(text))


def is_decided_by_chart(parsed: PlannedRule) -> bool:
    return parsed.understood and not any(isinstance(leaf, ForPerson) for leaf in leaves(parsed.rule))


def _held_out(data: Path) -> dict[tuple[str, int], Criterion]:
    return {(study, i): criterion for study, i, criterion in registry_criteria(data) if is_held_out(study)}


def _digest(parsed: PlannedRule) -> str:
    return f"{zlib.crc32(parsed.in_words.encode()):08x}"


def _audited(criteria: Mapping[tuple[str, int], Criterion]) -> dict[str, Share]:
    lines = [line for line in AUDIT.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    rows = list(csv.DictReader(lines, delimiter="\t"))
    judgments = [
        row["judgment"]
        for row in rows
        if row["reading"] == _digest(draft_rule(criteria[row["study"], int(row["position"])], load_vocabulary()))
    ]
    return {
        "wrong": Share(judgments.count("wrong"), len(judgments)),
        "audit is stale": Share(len(rows) - len(judgments), len(rows)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the grammar on the registry's criteria.")
    parser.add_argument("data", type=Path, help="the folder that holds registry/")
    parser.add_argument("--every", type=int, default=1, help="read only each nth criterion")
    parser.add_argument("--sample", type=int, metavar="SEED", help="print criteria to audit, and measure nothing")
    arguments = parser.parse_args()
    if arguments.sample is not None:
        print(*sample(arguments.data, arguments.sample), sep="\n")
        return
    for name, share in measure(arguments.data, every=arguments.every).items():
        print(f"{name:14} {share.value:6.1%}  {share.count} of {share.total}")


if __name__ == "__main__":
    main()
