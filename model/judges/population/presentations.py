"""How diseases show themselves in a note that does not name them."""

import csv
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from model.drafters.rule import draft_rule
from model.plan.tree import Rule
from model.study import Criterion, Section
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

_TABLE = Path(__file__).parent / "data" / "presentations.tsv"
_MOST_KINDS = 8


@dataclass(frozen=True, slots=True)
class Presentation:
    disease: Concept
    signs: tuple[str, ...]  # in words, compared with the chart's phrases
    findings: tuple[Rule, ...]  # any one makes the disease likely: a result past its threshold, or its own treatment


@lru_cache(maxsize=5000)
def presentations_of(disease: Concept, vocabulary: Vocabulary) -> tuple[Presentation, ...]:
    """Its own or else its nearest ancestor's, and those of its main kinds."""
    listed = [concept for id in listed_diseases() if (concept := vocabulary.get(id))]
    above = sorted((concept for concept in listed if disease.is_a(concept)), key=_depth)[-1:]
    below = [] if "broad" in disease.tags else [c for c in listed if c != disease and c.is_a(disease)]
    return tuple(_presentation(each, vocabulary) for each in [*above, *sorted(below, key=_depth)[:_MOST_KINDS]])


def listed_diseases() -> list[str]:
    return list(_rows())


def _depth(concept: Concept) -> int:
    return len(concept.ancestors)


def _presentation(disease: Concept, vocabulary: Vocabulary) -> Presentation:
    signs, findings = (filter(None, _rows()[disease.id][column].split("; ")) for column in ("signs", "findings"))
    rules = (draft_rule(Criterion(Section.INCLUSION, finding), vocabulary).rule for finding in findings)
    return Presentation(disease, tuple(signs), tuple(rules))


@cache
def _rows() -> dict[str, dict[str, str]]:
    lines = (line for line in _TABLE.read_text(encoding="utf-8").splitlines() if not line.startswith("#"))
    rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
    return {f"diagnosis:{row['condition']}": row for row in rows}
