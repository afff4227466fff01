"""A rule in plain words, on one line."""

from functools import lru_cache

from model.chart import Kind
from model.drafters.grammar.tumour_terms import marker_terms
from model.plan import tree
from model.plan.language.amounts import exact_limits, exact_number, exact_unit, exact_window
from model.plan.language.cursor import escaped
from model.plan.language.qualifiers import qualifier_in_words
from model.plan.tree import Rule, Tense
from model.terminology.concept import Concept, Route

TENSES = {Tense.PLAIN: "", Tense.EVER: "history of", Tense.NOW: "current", Tense.PLANNED: "planned"}
DRUG_TENSES = {
    Tense.PLAIN: "use of",
    Tense.EVER: "any use of",
    Tense.NOW: "current use of",
    Tense.PLANNED: "planned use of",
}
ROUTES = {Route.SYSTEMIC: "given systemically", Route.TOPICAL: "given topically", Route.INHALED: "given by inhalation"}
FREE_WORDS: dict[type[tree.Unread | tree.ForPerson | tree.Remark], str] = {
    tree.Unread: "not understood",
    tree.ForPerson: "for a person",
    tree.Remark: "requires nothing",
}
OWN_DISEASE = "the study's disease"


def in_words(rule: Rule) -> str:
    match rule:
        case tree.Not(part):
            return f"NOT {_nested(part)}"
        case tree.AllOf(parts):
            return " AND ".join(map(_nested, parts))
        case tree.AnyOf(parts):
            return " OR ".join(map(_nested, parts))
        case tree.AtLeast(count, parts):
            return f"AT LEAST {count} OF ({'; '.join(map(_nested, parts))})"
        case tree.Ambiguous(parts):
            return " OR PERHAPS ".join(map(_nested, parts))
        case tree.If(condition, then):
            return f"IF {_nested(condition)} THEN {_nested(then)}"
        case tree.Unless(part, exception):
            return f"{_nested(part)} UNLESS {_nested(exception)}"
    return _leaf(rule)


def _nested(rule: Rule) -> str:
    return in_words(rule) if isinstance(rule, tree.Leaf | tree.Not) else f"({in_words(rule)})"


def _leaf(leaf: tree.Leaf) -> str:
    match leaf:
        case tree.Has():
            return _has(leaf)
        case tree.Measured(concept, limits, window, ever):
            return _spaced(_test(concept), "ever" * ever, exact_limits(limits, concept), exact_window(window))
        case tree.Tested(concept, answer, window):
            return _spaced(_test(concept), answer, exact_window(window))
        case tree.Changed(concept, rises, by, is_relative, window):
            unit = "% of its value" if is_relative else exact_unit(concept, by)
            amount = f"{'more than' if by.comparator == '>' else 'at least'} {exact_number(by.number)}"
            return _spaced(concept.name, "rose by" if rises else "fell by", amount, unit, exact_window(window))
        case tree.Admitted(window, cause, is_emergency):
            stay = "seen in emergency" if is_emergency else "admitted"
            return _spaced(
                "" if window else "currently", stay, f"with {cause.name}" if cause else "", exact_window(window)
            )
        case tree.Counted(part, times):
            return f"{_leaf(part)}, at least {times} times"
        case tree.InFamily(concept, is_close):
            return _spaced("family history of", concept.name, "in a first-degree relative" * is_close)
        case tree.Age(limits):
            return f"age {exact_limits(limits, None)}"
        case tree.SexIs(sex):
            return sex
        case tree.Fertile():
            return "of childbearing potential"
        case tree.Unread(text) | tree.ForPerson(text) | tree.Remark(text):
            return f"[{FREE_WORDS[type(leaf)]}: {escaped(text, '[')}]"
        case tree.Special():
            return leaf.in_words()


@lru_cache(maxsize=2000)
def _test(concept: Concept) -> str:
    """ "HER2 positive" is said of a tumour, and "HER2 result positive" of the latest result."""
    return f"{concept.name} result" if any(marker_terms(f"{concept.name} positive")) else concept.name


def _has(rule: tree.Has) -> str:
    return _spaced(
        (DRUG_TENSES if rule.concept.kind == Kind.DRUG and not rule.allergy else TENSES)[rule.tense],
        "allergy to" * rule.allergy,
        "known or suspected" * rule.suspected,
        "other" * rule.other,
        OWN_DISEASE if rule.own else rule.concept.name,
        ROUTES.get(rule.route, ""),
        *map(qualifier_in_words, rule.qualifiers),
        exact_window(rule.window),
        f"(except {', '.join(concept.name for concept in rule.excepting)})" if rule.excepting else "",
    )


def _spaced(*words: str) -> str:
    return " ".join(filter(None, words))
