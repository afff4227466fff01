"""How far the grammar's reading of a criterion can be trusted. This is decided here alone, once, at compile time."""

from collections.abc import Iterator

from model.chart import Kind
from model.drafters.grammar.cues import word_list
from model.drafters.grammar.doubts import is_read, unread_words
from model.drafters.grammar.ignorable_spans import TEST
from model.drafters.grammar.parser import Parsed
from model.drafters.grammar.trace import Doubt
from model.plan import tree
from model.plan.plan import Sureness

_FEW_WORDS = 4
_PREGNANCY = "diagnosis:pregnancy"
_Against = list[tuple[tree.Leaf, bool]]  # leaves, each with whether it is wanted


def doubts_of(parsed: Parsed, *, wanted: bool) -> tuple[Doubt, ...]:
    """The grammar's own, and those that the rule shows. A rule that can rule nobody out needs none."""
    found = against(parsed.rule, wanted=wanted)
    is_half_read = any(isinstance(leaf, tree.Unread) for leaf in tree.leaves(parsed.rule))
    is_wide = is_half_read and any(_is_general(leaf) for leaf, is_wanted in found if not is_wanted)
    return tuple(dict.fromkeys([*parsed.doubts, *_doubts(found), *[Doubt.REACH] * is_wide])) if found else ()


def sureness_of(parsed: Parsed, *, wanted: bool) -> Sureness:
    """Age and sex need nearly every word read, since "In women over 50, ..." may only say to whom the rest applies."""
    if doubts := doubts_of(parsed, wanted=wanted):
        return Sureness(of_records=False, of_age_and_sex=False, doubt=doubts[0].value)
    found = against(parsed.rule, wanted=wanted)
    is_aged = any(isinstance(leaf, tree.Age) for leaf, _ in found) and len(unread_words(parsed.rule)) > _FEW_WORDS
    is_sexed = any(isinstance(leaf, tree.SexIs) and is_wanted for leaf, is_wanted in found) and not is_read(parsed.rule)
    if is_aged or is_sexed:
        return Sureness(of_age_and_sex=False, doubt=Doubt.UNREAD.value)
    return Sureness()


def against(rule: tree.Rule, *, wanted: bool) -> _Against:
    """The leaves by which some chart could make the rule go against its patient. With none, it rules nobody out."""
    match rule:
        case tree.Not(part):
            return against(part, wanted=not wanted)
        case tree.AllOf(parts) | tree.AnyOf(parts) | tree.Ambiguous(parts) | tree.AtLeast(_, parts):
            found = [each for part in parts if (each := against(part, wanted=wanted))]
            return [leaf for each in found for leaf in each] if len(found) >= _needed(rule, wanted=wanted) else []
        case tree.If(first, second):
            return _both(against(first, wanted=False), against(second, wanted=wanted))
        case tree.Unless(first, second):
            return _both(against(first, wanted=wanted), against(second, wanted=True))
        case tree.Has(qualifiers=qualifiers):
            return [(rule, wanted)] if all(q.understood and (wanted or q.wordings) for q in qualifiers) else []
        case tree.Unread() | tree.ForPerson() | tree.Remark():
            return []
    return [(rule, wanted)]


def _needed(rule: tree.AllOf | tree.AnyOf | tree.Ambiguous | tree.AtLeast, *, wanted: bool) -> int:
    """How many parts must go against the patient."""
    size = len(rule.parts)
    if isinstance(rule, tree.Ambiguous):
        return size
    to_hold = min(rule.count, size) if isinstance(rule, tree.AtLeast) else size if isinstance(rule, tree.AllOf) else 1
    return size - to_hold + 1 if wanted else to_hold


def _both(first: _Against, second: _Against) -> _Against:
    return first and second and [*first, *second]


def _doubts(found: _Against) -> Iterator[Doubt]:
    for leaf, wanted in found:
        is_of_women = isinstance(leaf, tree.Fertile) or (isinstance(leaf, tree.Has) and leaf.concept.id == _PREGNANCY)
        if (isinstance(leaf, tree.Fertile) and wanted) or (is_of_women and (tree.SexIs("female"), True) in found):
            yield Doubt.WHO  # few studies ask for it, and many ask something of those who are
        elif isinstance(leaf, tree.Has) and TEST in leaf.concept.ancestors and not (leaf.window or leaf.qualifiers):
            yield Doubt.TEST
        elif isinstance(leaf, tree.Has) and leaf.tense == tree.Tense.PLANNED and _is_disease(leaf):
            yield Doubt.SENSE  # what is planned is its treatment
        elif isinstance(leaf, tree.Has) and wanted and any("grade 0" in each.wordings for each in leaf.qualifiers):
            yield Doubt.WHO  # "neuropathy of at most grade 1" takes those who have none
        elif isinstance(leaf, tree.Has) and wanted and leaf.concept.kind != Kind.DIAGNOSIS and _is_timed(leaf):
            yield Doubt.WHO  # "surgery at least 4 weeks ago" most often means "if there was any"


def _is_general(leaf: tree.Leaf) -> bool:
    """A bare "infection" or "tumor" beside words that are not understood is seldom meant so widely."""
    return isinstance(leaf, tree.Has) and not leaf.qualifiers and leaf.concept.name in word_list("local findings")


def _is_disease(leaf: tree.Has) -> bool:
    return leaf.concept.kind == Kind.DIAGNOSIS and not leaf.concept.sex


def _is_timed(treatment: tree.Has) -> bool:
    is_over = treatment.window and treatment.window.relation == "for" and treatment.tense != tree.Tense.NOW
    return bool(
        is_over or any(not qualifier.wordings or qualifier.text == "untreated" for qualifier in treatment.qualifiers)
    )
