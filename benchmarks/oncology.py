"""How well cancer charts and cancer studies are read.

    python -m benchmarks.oncology ../shared/data

- Pathology: two criteria against TCGA's reports, compared with the T and N that TCGA records. The reader was developed
  on a third of the reports, chosen by a hash of their ids, and the other two thirds are held out.
- mCODE: the stage, biomarkers and treatments that HL7's and MITRE's examples hold, and which of them are read.
- OncoTree: whether each of its tumour types that the vocabulary knows is placed in the same organ.
- Criteria: the share of cancer studies' criteria that is understood, on the studies that `understanding` holds out.
  `--sample SEED` prints some of those that ask about a tumour's history, with their readings, to be judged.
"""

import argparse
import gzip
import json
import random
import re
import zlib
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from agent.studies.read import read_studies
from benchmarks.understanding import Share, is_answerable, is_held_out
from fhir_adapters.files import FileSource
from model.chart import Chart, Note, Patient
from model.dates import When
from model.drafters.rule import draft_rule
from model.judges.rules.calendar import Calendar
from model.judges.rules.case import Case
from model.judges.rules.judge import judge_criteria
from model.judges.rules.records import Records
from model.plan.plan import PlannedRule
from model.plan.tree import ForPerson, leaves
from model.plan.tumour_leaves import TumourLeaf
from model.policy import Policy
from model.reading.chart import read_chart
from model.reading.tumours.history import Tumour
from model.reading.tumours.sites import is_primary
from model.screening import Verdict
from model.study import Criterion, Section
from model.terminology.vocabulary import Vocabulary, load_vocabulary

TODAY = date(2025, 1, 1)
_ASKED = {"t": ("Pathologic stage T3 or T4", "T[34]"), "n": ("Lymph node positive disease", "N[123]")}
_CANCER = re.compile(
    r"cancer|carcinoma|lymphoma|leuka?emia|myeloma|melanoma|sarcoma|neoplasm|tumou?r|glioma|blastoma|NSCLC|malignan",
    re.IGNORECASE,
)
_SAMPLE_SIZE = 100

# What each example holds, in the words of a history's labels. The others hold a cancer's name alone.
MCODE = {
    "Bundle-mCODECancerGeneticVariantExample01.json": (
        "somatic STK11 mutation",
        "germline BRCA1 mutation",
        "controlled disease",
    ),
    "fullBundle.json": (
        *("breast cancer", "stage IIIC", "clinical stage IIB", "clinical T3", "clinical N0", "clinical M0"),
        *("ER positive", "PR negative", "HER2 negative", "somatic PALB2 Y1183* mutation", "controlled disease"),
        *("cyclophosphamide", "doxorubicin", "paclitaxel", "anastrozole", "adjuvant"),
    ),
    "mcode-extraction-patient-1.json": (
        *("breast cancer", "clinical stage IIIC", "clinical T3", "clinical N3", "clinical M0", "controlled disease"),
        *("pathologic stage IIIC", "pathologic T3", "pathologic N3", "pathologic M0"),
    ),
    "mcode-extraction-patient-2.json": ("prostate cancer",),
}
# OncoTree's organs, and the names under one of which each of their cancers must be.
_ORGANS = {
    "Adrenal Gland": "adrenocortical carcinoma",
    "Ampulla of Vater": "ampullary cancer",
    "Biliary Tract": "biliary tract cancer",
    "Bladder/Urinary Tract": "bladder cancer|urothelial carcinoma|urethral cancer",
    "Bone": "bone cancer",
    "Bowel": "colorectal cancer|small bowel cancer|anal cancer|appendiceal cancer",
    "Breast": "breast cancer|breast carcinoma in situ",
    "CNS/Brain": "central nervous system cancer|brain tumor|central nervous system tumor",
    "Cervix": "cervical cancer",
    "Esophagus/Stomach": "esophageal cancer|gastric cancer|gastroesophageal junction cancer",
    "Eye": "ocular cancer",
    "Head and Neck": "head and neck cancer|parathyroid cancer",
    "Kidney": "kidney cancer",
    "Liver": "liver cancer",
    "Lung": "lung cancer|lung carcinoid",
    "Lymphoid": "lymphoid malignancy|plasma cell disorder",
    "Myeloid": "myeloid malignancy|leukemia|hematologic malignancy",
    "Ovary/Fallopian Tube": "ovarian cancer|fallopian tube cancer|germ cell tumor",
    "Pancreas": "pancreatic cancer|pancreatic neuroendocrine tumor",
    "Penis": "penile cancer",
    "Peritoneum": "primary peritoneal cancer|mesothelioma",
    "Pleura": "mesothelioma",
    "Prostate": "prostate cancer",
    "Skin": "skin cancer|melanoma|sarcoma",
    "Soft Tissue": "sarcoma",
    "Testis": "testicular cancer|germ cell tumor",
    "Thymus": "thymic carcinoma",
    "Thyroid": "thyroid cancer",
    "Uterus": "uterine cancer|gynecologic cancer",
    "Vulva/Vagina": "vulvar cancer|vaginal cancer|germ cell tumor",
}


def pathology(data: Path, vocabulary: Vocabulary, *, held_out: bool, every: int = 1) -> dict[str, Share]:
    """By the rules alone. A report counts for a criterion only if TCGA records that category for its case."""
    with gzip.open(data / "text" / "tcga-pathology.jsonl.gz", "rt", encoding="utf-8") as file:
        reports = [each for each in map(json.loads, file) if bool(zlib.crc32(each["id"].encode()) % 3) == held_out]
    agreements: dict[str, list[bool | None]] = {scale: [] for scale in _ASKED}
    for report in reports[::every]:
        for scale, verdict in zip(_ASKED, verdicts_on(report["text"], vocabulary), strict=True):
            if report[scale]:
                is_met = bool(re.match(_ASKED[scale][1], report[scale]))
                agreements[scale].append(None if verdict == Verdict.UNKNOWN else (verdict == Verdict.MET) == is_met)
    shares = {}
    for scale, agreed in agreements.items():
        decided = [each for each in agreed if each is not None]
        shares[f"{scale.upper()} decided"] = Share(len(decided), len(agreed))
        shares[f"{scale.upper()} agreeing"] = Share(sum(decided), len(decided))
    return shares


def verdicts_on(report: str, vocabulary: Vocabulary) -> list[Verdict]:
    chart = Chart(Patient("p"), notes=(Note("DiagnosticReport/1", When.day(TODAY), report),))
    reading = read_chart(chart, vocabulary, TODAY)
    case = Case(reading.chart, Records(reading, vocabulary), vocabulary, Calendar(TODAY, TODAY), Policy())
    rules = [draft_rule(Criterion(Section.INCLUSION, text), vocabulary) for text, _ in _ASKED.values()]
    return [judgment.verdict for judgment in judge_criteria(rules, case)]


def unread_mcode(data: Path, vocabulary: Vocabulary) -> list[str]:
    missing = []
    for name, held in MCODE.items():
        source = FileSource(data / "fhir" / "vendor" / "mcode" / name)
        charts = source.charts(source.patient_ids())
        read = {
            label
            for chart in charts
            for tumour in read_chart(chart, vocabulary, TODAY).tumours
            for label in _labels(tumour)
        }
        missing += [f"{name}: {label}" for label in held if label not in read]
    return missing


def misplaced(data: Path, vocabulary: Vocabulary) -> tuple[list[str], int]:
    """The names that lead to a cancer of another organ, and how many lead to a cancer at all."""
    with gzip.open(next((data / "terminology").glob("oncotree*")), "rt", encoding="utf-8") as file:
        types = [each for each in _below(json.load(file)) if each["tissue"] in _ORGANS]
    known = [(each, c) for each in types for c in vocabulary.named(each["name"])[:1] if is_primary(c)]
    wrong = [
        f"{each['name']} ({each['tissue']}) is {concept.name}"
        for each, concept in known
        if concept.ancestors.isdisjoint(f"diagnosis:{name}" for name in _ORGANS[each["tissue"]].split("|"))
    ]
    return wrong, len(known)


def cancer_criteria(data: Path, vocabulary: Vocabulary) -> list[PlannedRule]:
    """Those of held-out cancer studies that a chart could answer."""
    files = ("more-studies.jsonl.gz", "studies-v2.jsonl.gz")
    studies = {study.id: study for name in files for study in read_studies(str(data / "registry" / name))}
    chosen = (s for s in studies.values() if is_held_out(s.id) and _CANCER.search(" ".join([s.title, *s.conditions])))
    return [draft_rule(c, vocabulary) for s in chosen for c in s.criteria if not c.is_limit and is_answerable(c.text)]


def _below(nodes: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for node in nodes.values():
        yield node
        yield from _below(node["children"])


def _is_understood(rule: PlannedRule) -> bool:
    return rule.understood and not any(isinstance(leaf, ForPerson) for leaf in leaves(rule.rule))


def _asks_history(rule: PlannedRule) -> bool:
    return any(isinstance(leaf, TumourLeaf) for leaf in leaves(rule.rule))


def _labels(tumour: Tumour) -> Iterator[str]:
    yield from (part.evidence.label for part in (*tumour.diagnoses, *tumour.stages, *tumour.events, *tumour.markers))
    yield from (words for line in tumour.lines for words in (line.intent, *(drug.name for drug in line.drugs)))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the reading of cancer charts and cancer studies.")
    parser.add_argument("data", type=Path, help="the folder that holds text/, fhir/, terminology/ and registry/")
    parser.add_argument("--sample", type=int, metavar="SEED", help="print criteria to judge, and measure nothing")
    arguments = parser.parse_args()
    data, vocabulary = arguments.data, load_vocabulary()
    criteria = cancer_criteria(data, vocabulary)
    asking = [rule for rule in criteria if _is_understood(rule) and _asks_history(rule)]
    if arguments.sample is not None:
        for rule in random.Random(arguments.sample).sample(asking, min(_SAMPLE_SIZE, len(asking))):
            print(f"{rule.criterion.section}\t{rule.criterion.text!r}\t{rule.in_words}")
        return
    missing, (wrong, known) = unread_mcode(data, vocabulary), misplaced(data, vocabulary)
    held = sum(map(len, MCODE.values()))
    shares = {
        **{f"Pathology, development: {k}": v for k, v in pathology(data, vocabulary, held_out=False).items()},
        **{f"Pathology, held out: {k}": v for k, v in pathology(data, vocabulary, held_out=True).items()},
        "mCODE: read": Share(held - len(missing), held),
        "OncoTree: in the same organ": Share(known - len(wrong), known),
        "Criteria: understood": Share(sum(map(_is_understood, criteria)), len(criteria)),
        "Criteria: understood, of a tumour's history": Share(len(asking), len(criteria)),
    }
    for name, share in shares.items():
        print(f"{name:46} {share.value:6.1%}  {share.count} of {share.total}")
    print(*missing, *wrong, sep="\n")


if __name__ == "__main__":
    main()
