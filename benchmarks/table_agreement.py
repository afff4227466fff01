"""Checks the drug classes against DrugCentral, and the LOINC codes against MIMIC's mapping of its labs.

python -m benchmarks.table_agreement ../shared/data/terminology [--details]
"""

import argparse
import csv
import gzip
from collections import defaultdict
from pathlib import Path

from model.chart import Kind
from model.terminology.concept import Concept
from model.terminology.tables import Entry, read_entries
from model.terminology.words import phrase_key


def read_table(path: Path, delimiter: str) -> list[dict[str, str]]:
    with gzip.open(path, "rt", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def by_name(entries: list[Entry]) -> dict[str, Concept]:
    synonyms = {phrase_key(name): entry.concept for entry in entries for name in entry.synonyms + entry.abbreviations}
    return synonyms | {phrase_key(entry.concept.name): entry.concept for entry in entries}


def check_drug_classes(entries: list[Entry], rows: list[dict[str, str]]) -> list[str]:
    """Compares memberships of the classes, and among the ingredients, that both sides name alike."""
    classes = by_name([entry for entry in entries if "class" in entry.concept.tags])
    ingredients = by_name([entry for entry in entries if "class" not in entry.concept.tags])
    theirs: dict[Concept, set[Concept]] = defaultdict(set)
    shared = set()
    for row in rows:
        if ingredient := ingredients.get(phrase_key(row["drugbank_name"])):
            shared.add(ingredient)
            if group := classes.get(phrase_key(row["class_name"])):
                theirs[group].add(ingredient)
    ours = {group: {ingredient for ingredient in shared if ingredient.is_a(group)} for group in theirs}
    both = sum(len(ours[group] & theirs[group]) for group in theirs)
    print(f"Drug classes: {len(theirs)} classes and {len(shared)} ingredients are named on both sides")
    print(f"  DrugCentral's memberships that we have: {both} of {sum(map(len, theirs.values()))}")
    print(f"  our memberships that DrugCentral has: {both} of {sum(map(len, ours.values()))}")
    return [
        f"{group.name}, only {side}: {', '.join(sorted(ingredient.name for ingredient in only))}"
        for group in theirs
        for side, only in (("ours", ours[group] - theirs[group]), ("theirs", theirs[group] - ours[group]))
        if only
    ]


def check_lab_codes(entries: list[Entry], rows: list[dict[str, str]]) -> list[str]:
    """Compares the codes of the blood tests whose MIMIC label is one of our names."""
    labs = by_name(entries)
    coded = {code: entry.concept for entry in entries for code in entry.codes}
    named = [
        (row, lab)
        for row in rows
        if row["fluid"] == "Blood" and row["omop_concept_code"] and (lab := labs.get(phrase_key(row["label"])))
    ]
    differing = [(row, lab) for row, lab in named if coded.get(row["omop_concept_code"]) != lab]
    unlisted = sum(row["omop_concept_code"] not in coded for row, _ in differing)
    results = [(int(row["labevents_row_count"] or 0), row["omop_concept_code"] in coded) for row in rows]
    share = sum(count for count, known in results if known) / sum(count for count, _ in results)
    print(f"LOINC: {len(named)} of MIMIC's blood tests bear one of our names")
    print(f"  same code: {len(named) - len(differing)}; a code that we do not list: {unlisted}; ", end="")
    print(f"a code that we give to another test: {len(differing) - unlisted}")
    print(f"  share of all MIMIC's lab results whose code we list: {share:.1%}")
    return [f"{lab.name}: {row['omop_concept_code']} {row['omop_concept_name']}" for row, lab in differing]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--details", action="store_true", help="list each disagreement")
    arguments = parser.parse_args()
    entries = defaultdict(list)
    for entry in read_entries().values():
        entries[entry.concept.kind].append(entry)
    details = check_drug_classes(entries[Kind.DRUG], read_table(arguments.folder / "drug-to-class.tsv.gz", "\t"))
    labs = read_table(arguments.folder / "d_labitems_to_loinc.csv.gz", ",")
    details += check_lab_codes(entries[Kind.OBSERVATION], labs)
    if arguments.details:
        print(*details, sep="\n")


if __name__ == "__main__":
    main()
