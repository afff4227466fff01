"""What a study is about: the diseases, or else the treatments or results, that its patients must have.

Its conditions say so first, then its title, then its inclusions. A symptom or a whole family of diseases is its subject
only where nothing narrower is named: a study of "Lung cancer, Nausea" is not for everyone who feels sick.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from model.chart import Kind
from model.judges.population.presentations import presentations_of
from model.plan import tree
from model.plan.plan import Focus, PlannedRule
from model.plan.tree import Has, Measured, Rule, Tense, Tested
from model.study import Study
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

# States that a study may ask for, but is about only if it names no disease.
CIRCUMSTANCES = frozenset(
    f"diagnosis:{name}"
    for name in ("postmenopausal state", "premenopausal state", "non-smoker", "metastatic cancer", "health care need")
)
_WORD = re.compile(r"[a-z]+")
# A condition of a family's name and these words is still that whole family.
_NOT_NARROWING = re.compile(
    r"acute|adults?|advanced|and|chronic|diseases?|disorders?|locally|malignant|metastatic|mild|moderate|or|other"
    r"|patients?|protocol|recurrent|refractory|relapsed|severe|specific|symptoms?|unspecified"
)
_HEALTHY = re.compile(
    r"\b(?<!otherwise )healthy\b|\bnormal volunteers?\b|\bgood (general |physical |overall )?health\b", re.IGNORECASE
)
HEALTHY_COHORT = re.compile(r"\b(healthy|normal) (adult )?(controls?|volunteers?)\b(?! with)", re.IGNORECASE)
_VACCINATION = re.compile(r"\b(re)?vaccin|\bimmuni[sz]ation", re.IGNORECASE)
_LONGEST_DESCRIPTION = 900  # characters: about what an encoder reads
_SHORTEST_TITLE = 3  # words; a shorter one is an acronym or a number


def find_focus(study: Study, rules: Sequence[PlannedRule], vocabulary: Vocabulary) -> Focus:
    inclusions = [each for each in rules if each.wanted and not (each.criterion.is_limit or each.for_person)]
    required = list(dict.fromkeys(leaf for each in inclusions for leaf in _must_haves(each.rule)))
    asked = [leaf for leaf in required if isinstance(leaf, Has) and not leaf.allergy]
    barred = {leaf.concept for each in rules for leaf in _barred(each)}
    named = _Named(study, asked, vocabulary, barred - {leaf.concept for leaf in asked})
    subjects = named.subjects()

    texts = [each.criterion.wording for each in inclusions]
    said = " ".join([*study.conditions, study.title, *texts])
    is_asked = any(are_related(subject, leaf.concept) for subject in subjects for leaf in asked)
    is_preventive = not is_asked and (_HEALTHY.search(said) or _is_vaccine_study(study, subjects) or named.prevents)
    takes_healthy = bool(is_preventive or HEALTHY_COHORT.search(said))
    # Conditions that we cannot place may be in an inclusion that we cannot read. If there is none, the rest is all.
    is_all_read = bool(study.criteria) and all(each.understood for each in inclusions)
    is_all_known = not subjects and (is_all_read or not study.conditions)
    asks_nothing = is_all_known and not required and (is_all_read or not study.summary)
    title = study.title if len(study.title.split()) >= _SHORTEST_TITLE else ""
    description = ". ".join(filter(None, [title, *study.conditions, *texts, study.summary]))[:_LONGEST_DESCRIPTION]
    headline = ". ".join(filter(None, [title, *study.conditions])) or ". ".join(texts[:3])
    return Focus(
        targets=tuple(_as_asked(concept, asked) for concept in subjects),
        required=tuple(required if is_all_known else _in_place_of(subjects, inclusions, vocabulary)),
        topics=study.conditions or tuple(concept.name for concept in subjects) or (headline,),
        headline=headline,
        description=description,
        is_open=not takes_healthy and (asks_nothing or (study.healthy_volunteers and not subjects)),
        takes_healthy=takes_healthy,
    )


class _Named:
    """The concepts that each part of a study names, less those that it sets out to prevent."""

    def __init__(self, study: Study, asked: Sequence[Has], vocabulary: Vocabulary, prevented: set[Concept]) -> None:
        def named(text: str) -> list[Concept]:
            concepts = (mention.concepts[0] for mention in vocabulary.find(text))
            return [c for c in concepts if c.kind in (Kind.DIAGNOSIS, Kind.PROCEDURE) and c not in prevented]

        by_condition = {
            condition: named(_before_examples(condition)) or named(condition) for condition in study.conditions
        }
        self.conditions = [concept for concepts in by_condition.values() for concept in concepts]
        self.whole = [c for text, concepts in by_condition.items() if _is_all_named(text, vocabulary) for c in concepts]
        self.titled = named(study.title)
        self.included = [leaf.concept for leaf in asked]
        self.prevents = any(m.concepts[0] in prevented for text in study.conditions for m in vocabulary.find(text))
        self._has_conditions = bool(study.conditions)

    def subjects(self) -> list[Concept]:
        titled, included = _diseases(self.titled), _diseases(self.included)
        families = [concept for concept in self.whole if _is_vague(concept)]
        if diseases := _diseases(self.conditions):
            found = [*diseases, *(c for c in families if c in self.included and "symptom" not in c.tags)]
        elif families:
            found = [c for c in titled if any(c.is_a(family) for family in families)] or [*families, *titled]
        else:
            found = [c for c in titled if any(are_related(c, other) for other in self.included)] or [*titled, *included]
        found = (
            found
            or [c for c in self.included if _is_vague(c) and not self._has_conditions]
            or [c for c in self.conditions if not _is_vague(c)]
            or [c for c in self.included if not _is_vague(c)]
            or [c for c in self.titled if _is_vague(c) and not self._has_conditions]
        )
        return [
            concept
            for concept in dict.fromkeys(found)
            if concept in self.included or not any(other != concept and other.is_a(concept) for other in found)
        ]


def _in_place_of(
    subjects: Sequence[Concept], inclusions: Sequence[PlannedRule], vocabulary: Vocabulary
) -> Iterator[Rule]:
    """What a study asks for that never asks for its subject.

    A study of stroke may be for those with atrial fibrillation, and one of obesity for anyone with a BMI over 30.
    """
    named = {concept for each in inclusions for concept in each.concepts}
    if any(are_related(subject, concept) for subject in subjects for concept in named if not _is_vague(concept)):
        return
    for each in inclusions:
        yield from (leaf for leaf in _must_haves(each.rule) if each.understood and _diseases([leaf.concept]))
    findings = (rule for s in subjects for each in presentations_of(s, vocabulary) for rule in each.findings)
    for finding in dict.fromkeys(findings):
        if any(are_related(leaf.concept, concept) for leaf in _must_haves(finding) for concept in named):
            yield finding


def _is_vague(concept: Concept) -> bool:
    return concept.kind == Kind.DIAGNOSIS and not concept.tags.isdisjoint(("broad", "symptom"))


def _diseases(concepts: Iterable[Concept]) -> list[Concept]:
    return [c for c in concepts if c.kind == Kind.DIAGNOSIS and not _is_vague(c) and c.id not in CIRCUMSTANCES]


def _is_vaccine_study(study: Study, subjects: Sequence[Concept]) -> bool:
    """A vaccine against an infection is for those who do not have it."""
    is_infection = all("diagnosis:infection" in subject.ancestors for subject in subjects)
    return is_infection and bool(_VACCINATION.search(" ".join([study.title, *study.conditions])))


def _before_examples(condition: str) -> str:
    """A study of "solid tumors, including colorectal cancer" is not of colorectal cancer alone."""
    return re.split(r"\b(?:including|such as)\b", condition, flags=re.IGNORECASE)[0]


def _is_all_named(condition: str, vocabulary: Vocabulary) -> bool:
    """ "Advanced cancer" is, and "Tick-borne infection" is not: only "infection" is known of it."""
    rest = condition = _before_examples(condition)
    for mention in reversed(vocabulary.find(condition)):
        rest = f"{rest[: mention.start]} {rest[mention.end :]}"
    return all(_NOT_NARROWING.fullmatch(word) for word in _WORD.findall(rest.lower()))


def _must_haves(rule: Rule) -> Iterator[Has | Measured | Tested]:
    match rule:
        case Has() | Measured() | Tested():
            yield rule
        case tree.AllOf(parts) | tree.AnyOf(parts) | tree.Ambiguous(parts) | tree.AtLeast(_, parts):
            for part in parts:
                yield from _must_haves(part)
        case tree.Unless(part, _):
            yield from _must_haves(part)


def _barred(planned: PlannedRule) -> list[Has]:
    """What a criterion bars outright. A study that bars one of its conditions is about preventing it."""
    rule = tree.negated(planned.rule) if planned.wanted else planned.rule
    parts = rule.parts if isinstance(rule, tree.AnyOf) else (rule,)
    return [part for part in parts if isinstance(part, Has) and part == Has(part.concept, tense=part.tense)]


def are_related(one: Concept, other: Concept) -> bool:
    return one.is_a(other) or other.is_a(one)


def _as_asked(concept: Concept, asked: Sequence[Has]) -> Has:
    """A past disease makes a patient relevant only where the study asks for a history."""
    is_past = any(are_related(concept, leaf.concept) and (leaf.tense == Tense.EVER or leaf.window) for leaf in asked)
    return Has(concept, suspected=True, tense=Tense.EVER if is_past else Tense.PLAIN)
