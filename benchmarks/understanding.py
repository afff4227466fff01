"""How many of the registry's criteria the grammar understands in full, and how many of those it misreads.

    python -m benchmarks.understanding ../shared/data

The grammar was developed on three quarters of the studies, chosen by a hash of their ids. All figures are from the
rest.

A criterion is *answerable* unless it has one of the words of `_BEYOND_A_CHART`, or only permits something. That is
decided from its text alone, with nothing of the grammar or the vocabulary. It is *understood* if its rule has no unread
word and one reading. An answerable criterion of which any part was left to a person is not understood.

`--sample SEED` prints 200 criteria whose rules may rule a patient out unchecked, with their readings, to be judged for
understanding_audit.tsv. They are all different, and come from the whole study records, which are the most recent. Its
judgments are counted as they were made, with how many of their criteria have since been read differently.

`--rules` counts how often each of the grammar's rules fires, and `--fired NAME` prints the criteria on which one does.
Both read the three quarters that are for development.
"""

import argparse
import csv
import random
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from agent.studies.read import read_studies
from model.drafters.rule import draft_rule
from model.drafters.sureness import against
from model.plan.plan import PlannedRule
from model.plan.tree import ForPerson, leaves
from model.study import Criterion
from model.terminology.vocabulary import load_vocabulary

AUDIT = Path(__file__).with_name("understanding_audit.tsv")
_SAMPLE_SIZE = 200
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
        "and in no doubt": Share(
            sum(is_decided_by_chart(p) and p.sureness.is_sure for p in answerable), len(answerable)
        ),
        "may rule out": Share(sum(may_rule_out(parsed) for _, parsed in read), len(read)),
        "all": Share(sum(parsed.understood and not parsed.for_person for _, parsed in read), len(read)),
        "for a person": Share(sum(parsed.for_person for _, parsed in read), len(read)),
    }
    return shares | _audited(held_out)


def sample(data: Path, seed: int, skip: int) -> Iterator[str]:
    places = {c.text: (study, i, c) for study, i, c in registry_criteria(data, _FILES[1:]) if is_held_out(study)}
    criteria = list(places.values())
    random.Random(seed).shuffle(criteria)
    read = ((study, position, draft_rule(criterion, load_vocabulary())) for study, position, criterion in criteria)
    ruling_out = (each for each in read if may_rule_out(each[2]))
    return (_row(*each) for each in islice(ruling_out, skip, skip + _SAMPLE_SIZE))


def for_development(data: Path, every: int) -> Iterator[tuple[str, int, PlannedRule]]:
    criteria = [each for each in registry_criteria(data) if not is_held_out(each[0])][::every]
    return ((study, position, draft_rule(criterion, load_vocabulary())) for study, position, criterion in criteria)


def registry_criteria(data: Path, files: Sequence[str] = _FILES) -> Iterator[tuple[str, int, Criterion]]:
    """Each with its study's id and its position there. Limits made from the age and sex fields are left out."""
    studies = {study.id: study for name in files for study in read_studies(str(data / "registry" / name))}
    for study in studies.values():
        yield from ((study.id, i, criterion) for i, criterion in enumerate(study.criteria) if not criterion.is_limit)


def is_held_out(study: str) -> bool:
    return zlib.crc32(study.encode()) % 4 == 0


def is_answerable(text: str) -> bool:
    return not _BEYOND.search(text) and not (_PERMITS.search(text) and not _DEMANDS.search(text))


def is_decided_by_chart(parsed: PlannedRule) -> bool:
    return parsed.understood and not any(isinstance(leaf, ForPerson) for leaf in leaves(parsed.rule))


def may_rule_out(parsed: PlannedRule) -> bool:
    return parsed.may_rule_out() and bool(against(parsed.rule, wanted=parsed.wanted))


def _row(study: str, position: int, parsed: PlannedRule) -> str:
    limit = "" if parsed.sureness.is_sure else "  (not by age or sex alone)"
    criterion = parsed.criterion
    return f"{study}\t{position}\t{_digest(parsed)}\t{criterion.section}\t{criterion.text!r}\t{parsed.in_words}{limit}"


def _held_out(data: Path) -> dict[tuple[str, int], Criterion]:
    return {(study, i): criterion for study, i, criterion in registry_criteria(data) if is_held_out(study)}


def _digest(parsed: PlannedRule) -> str:
    return f"{zlib.crc32(parsed.in_words.encode()):08x}"


def _audited(criteria: Mapping[tuple[str, int], Criterion]) -> dict[str, Share]:
    lines = [line for line in AUDIT.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    rows = list(csv.DictReader(lines, delimiter="\t"))
    judgments = [row["judgment"] for row in rows]
    drafts = (draft_rule(criteria[row["study"], int(row["position"])], load_vocabulary()) for row in rows)
    changed = [
        row["reading"] != _digest(each) or not may_rule_out(each) for row, each in zip(rows, drafts, strict=True)
    ]
    return {
        "wrong": Share(judgments.count("wrong"), len(rows)),
        "lenient": Share(judgments.count("lenient"), len(rows)),
        "audit is stale": Share(sum(changed), len(rows)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the grammar on the registry's criteria.")
    parser.add_argument("data", type=Path, help="the folder that holds registry/")
    parser.add_argument("--every", type=int, default=1, help="read only each nth criterion")
    parser.add_argument("--sample", type=int, metavar="SEED", help="print criteria to audit, and measure nothing")
    parser.add_argument("--skip", type=int, default=0, help="leave out the first of that sample, once they are judged")
    parser.add_argument("--rules", action="store_true", help="count how often each of the grammar's rules fires")
    parser.add_argument("--fired", metavar="NAME", help="print the criteria on which this rule fires")
    arguments = parser.parse_args()
    if arguments.sample is not None:
        print(*sample(arguments.data, arguments.sample, arguments.skip), sep="\n")
    elif arguments.fired:
        read = for_development(arguments.data, arguments.every)
        print(*(_row(*each) for each in read if arguments.fired in each[2].fired), sep="\n")
    elif arguments.rules:
        names = Counter(
            name for _, _, parsed in for_development(arguments.data, arguments.every) for name in parsed.fired
        )
        print(*(f"{count:6} {name}" for name, count in names.most_common()), sep="\n")
    else:
        for name, share in measure(arguments.data, every=arguments.every).items():
            print(f"{name:16} {share.value:6.1%}  {share.count} of {share.total}")


if __name__ == "__main__":
    main()
