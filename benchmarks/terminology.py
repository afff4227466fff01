"""How much of the public data the vocabulary covers, and where its codes disagree with MONDO's.

python benchmarks/terminology.py records|text|codes [--misses N]
"""

import argparse
import csv
import gzip
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from fhir_adapters.files import FileSource
from fhir_adapters.privacy import PrivacySettings
from model.chart import Kind
from model.terminology.codes import System
from model.terminology.tables import read_entries
from model.terminology.vocabulary import Vocabulary, load_vocabulary

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
Tally = Counter[tuple[str, bool]]  # how often each name did and did not pass
Figures = Iterator[tuple[str, Tally]]


def records(vocabulary: Vocabulary) -> Figures:
    for folder in ("synthea", "mimic-demo"):
        with FileSource(DATA / "fhir" / folder, PrivacySettings()) as source:
            facts = (fact for chart in source.charts(source.patient_ids()) for fact in chart.facts)
            meanings = Counter((fact.kind, vocabulary.resolve(fact)) for fact in facts)
        for kind in Kind:
            tally: Tally = Counter()
            for (found, meaning), count in meanings.items():
                if found is kind:
                    tally[meaning.name, meaning.placed] += count
            yield f"{folder}: {kind} records with real parents", tally


def text(vocabulary: Vocabulary) -> Figures:
    studies = (study for name in ("studies-v2", "more-studies") for study in _lines(f"registry/{name}.jsonl.gz"))
    listed = [
        c for study in studies for c in study["protocolSection"].get("conditionsModule", {}).get("conditions", ())
    ]
    spans = [e["text"] for part in _lines("text/chia.jsonl.gz") for e in part["entities"] if e["type"] == "Condition"]
    for title, names in (("registry conditions", listed), ("Chia Condition spans", spans)):
        found = [(name, [m for m in vocabulary.find(name) if m.concepts[0].kind is Kind.DIAGNOSIS]) for name in names]
        yield f"{title} in which a condition is found", Counter((name, bool(mentions)) for name, mentions in found)
        whole = ((name, any(m.end - m.start == len(name.strip()) for m in mentions)) for name, mentions in found)
        yield f"{title} matched whole", Counter(whole)


def codes(vocabulary: Vocabulary) -> Figures:
    entries = read_entries()
    icd: Tally = Counter()
    for name, code in _mondo("icd10cm"):
        for concept in vocabulary.named(name):
            ours = [code for code in entries[concept.id].codes if not code.startswith("sct:")]
            if concept.kind is Kind.DIAGNOSIS and ours and "-" not in code:
                agrees = any(found.is_a(concept) for found in vocabulary.coded(Kind.DIAGNOSIS, System.ICD10, code))
                icd[f"{concept.name}: MONDO {code}, ours {' '.join(ours)}", agrees] += 1
    yield "MONDO's ICD-10-CM codes for our coded conditions that resolve to them", icd

    snomed: Tally = Counter()
    for name, code in _mondo("sctid"):
        for concept in vocabulary.coded(Kind.DIAGNOSIS, System.SNOMED, code):
            agrees = any(concept in mention.concepts for mention in vocabulary.find(name))
            snomed[f"{code}: MONDO {name}, ours {concept.name}", agrees] += 1
    yield "our SNOMED CT codes in MONDO that it gives the same name", snomed


def _mondo(system: str) -> Iterator[tuple[str, str]]:
    with gzip.open(DATA / f"terminology/mondo_exactmatch_{system}.sssom.tsv.gz", "rt", encoding="utf-8") as lines:
        for row in csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t"):
            yield row["subject_label"], row["object_id"].partition(":")[2]


def _lines(name: str) -> Iterator[dict]:
    with gzip.open(DATA / name, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def main() -> None:
    measures = {measure.__name__: measure for measure in (records, text, codes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--misses", type=int, default=0, help="how many of the commonest misses to list")
    arguments = parser.parse_args()
    for title, tally in measures[arguments.measure](load_vocabulary()):
        if total := tally.total():
            misses = Counter({name: count for (name, passed), count in tally.items() if not passed})
            print(f"{title}: {1 - misses.total() / total:.1%} of {total:,}")
            for name, count in misses.most_common(arguments.misses):
                print(f"    {count} {name}")


if __name__ == "__main__":
    main()
