"""A rule in plain words, so that staff can see what was understood."""

from model.chart import Kind
from model.criteria import tree
from model.criteria.tree import LLN, ULN, Bound, Limits, Range, Rule, Tense, Window
from model.terminology.concept import Route
from model.terminology.unit_words import unit_in_words

_COMPARISONS = {"<": "below", "<=": "at most", ">=": "at least", ">": "above"}
_UNITS = {ULN: "× the upper limit of normal", LLN: "× the lower limit of normal"}
_WINDOWS = {"within": "within the last", "new": "begun within the last", "for": "for at least"}
_TENSES = {Tense.PLAIN: "", Tense.EVER: "history of", Tense.NOW: "current", Tense.PLANNED: "planned"}
_DRUG_TENSES = {**_TENSES, Tense.PLAIN: "use of", Tense.EVER: "any use of", Tense.NOW: "current use of"}
TIME_UNITS = ("day", "week", "month", "year")


def in_words(rule: Rule) -> str:
    match rule:
        case tree.Has():
            return _has(rule)
        case tree.Measured(concept, limits, window, ever):
            return _spaced(concept.name, "ever" if ever else "", limits_in_words(limits), window_in_words(window))
        case tree.Tested(concept, answer, window):
            return _spaced(concept.name, answer, window_in_words(window))
        case tree.Age(limits):
            return f"age {limits_in_words(limits)}"
        case tree.SexIs(sex):
            return sex
        case tree.Fertile():
            return "of childbearing potential"
        case tree.Unread(text):
            return f"[not understood: {text}]"
        case tree.ForPerson(text):
            return f"[for a person: {text}]"
        case tree.Remark():
            return "[requires nothing]"
        case tree.Special():
            return rule.in_words()
        case tree.Not(part):
            return f"NOT {_nested(part)}"
        case tree.AllOf(parts):
            return " AND ".join(map(_nested, parts))
        case tree.AnyOf(parts):
            return " OR ".join(map(_nested, parts))
        case tree.AtLeast(count, parts):
            return f"AT LEAST {count} OF ({'; '.join(map(_nested, parts))})"
        case tree.Ambiguous(parts):
            return ", which may also mean ".join(map(_nested, parts))
        case tree.If(condition, then):
            return f"IF {_nested(condition)} THEN {_nested(then)}"
        case tree.Unless(part, exception):
            return f"{_nested(part)} UNLESS {_nested(exception)}"


def limits_in_words(limits: Limits) -> str:
    return " or ".join(map(_range, limits))


def window_in_words(window: Window | None) -> str:
    return f"{_WINDOWS[window.relation]} {window.length}" if window else ""


def number_in_words(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 10_000 else f"{number:.4g}"


def _nested(rule: Rule) -> str:
    return in_words(rule) if isinstance(rule, tree.Leaf | tree.Not) else f"({in_words(rule)})"


def _has(rule: tree.Has) -> str:
    tenses = _DRUG_TENSES if rule.concept.kind == Kind.DRUG else _TENSES
    return _spaced(
        "allergy to" if rule.allergy else "" if rule.window else tenses[rule.tense],
        "known or suspected" if rule.suspected else "",
        "other" if rule.other else "",
        "" if rule.route == Route.UNSTATED else rule.route,
        "the study's disease" if rule.own else rule.concept.name,
        *(f"({q.text})" if q.understood else f"[not understood: {q.text}]" for q in rule.qualifiers),
        window_in_words(rule.window),
        f"(except {', '.join(concept.name for concept in rule.excepting)})" if rule.excepting else "",
    )


def _range(bounds: Range) -> str:
    if [bound.comparator for bound in bounds] != [">=", "<="]:
        return " and ".join(f"{_COMPARISONS[bound.comparator]} {_amount(bound)}" for bound in bounds)
    low, high = bounds
    if (low.number, low.unit) == (high.number, high.unit):
        return _amount(low)
    return f"{_amount(low, unit=low.unit != high.unit)} to {_amount(high)}"


def _amount(bound: Bound, *, unit: bool = True) -> str:
    plural = "s" if bound.unit in TIME_UNITS and bound.number != 1 else ""
    number = number_in_words(bound.number) + (" (in part)" if bound.partial else "")
    return _spaced(
        number,
        _UNITS.get(bound.unit) or (bound.unit + plural if bound.unit in TIME_UNITS else unit_in_words(bound.unit))
        if unit
        else "",
    )


def _spaced(*words: str) -> str:
    return " ".join(filter(None, words))
