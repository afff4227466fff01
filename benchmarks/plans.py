"""Whether every registry study's plan prints and reads back unchanged, and what the drafts hold.

python -m benchmarks.plans DATA_FOLDER [--every N]
"""

import argparse
from collections import Counter
from datetime import date
from pathlib import Path

from agent.studies.printed import print_plan
from agent.studies.read import read_studies, read_study_file
from model.errors import InputError
from model.plan.compile import compile_plan
from model.plan.editing import signed_off
from model.study import Study
from model.terminology.vocabulary import Vocabulary, load_vocabulary

_FILES = ("studies-v2.jsonl.gz", "more-studies.jsonl.gz")


def reads_back(study: Study, vocabulary: Vocabulary) -> bool:
    """As a draft, and signed off, when every rule and part is read from its printed words and not drafted again."""
    draft = compile_plan(study, vocabulary)
    signed = compile_plan(signed_off(study, vocabulary, by="someone", on=date(2025, 1, 1)), vocabulary)
    same_rules = [each.rule for each in draft.rules] == [each.rule for each in signed.rules]
    same_parts = [(p.rule, p.arms) for p in draft.population] == [(p.rule, p.arms) for p in signed.population]
    same_files = all(read_study_file("s.yaml", print_plan(plan).encode()) == [plan.study] for plan in (draft, signed))
    return same_rules and same_parts and same_files


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints each registry study's plan, and reads it back.")
    parser.add_argument("data", type=Path, help="the folder that holds registry/")
    parser.add_argument("--every", type=int, default=1, help="take only each nth study")
    arguments = parser.parse_args()
    studies = {s.id: s for name in _FILES for s in read_studies(str(arguments.data / "registry" / name))}
    vocabulary, counts = load_vocabulary(), Counter[str]()
    for study in list(studies.values())[:: arguments.every]:
        plan = compile_plan(study, vocabulary)
        try:
            problem = "" if reads_back(study, vocabulary) else "reads back changed"
        except InputError as error:
            problem = str(error)
        if problem:
            print(study.id, problem, flush=True)
        counts.update(
            studies=1,
            unchanged=not problem,
            with_population=bool(plan.population),
            with_several_parts=len(plan.population) > 1,
            with_arms=bool(plan.arms),
        )
    print(dict(counts))


if __name__ == "__main__":
    main()
