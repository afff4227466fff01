"""Reading one thing that a rule asks of a patient."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from model.chart import Kind
from model.drafters.grammar.parser import with_definition
from model.plan import tree
from model.plan.language.amounts import read_amount, read_comparator, read_limits, read_number, read_window
from model.plan.language.cursor import Cursor, RuleError, unescaped
from model.plan.language.names import Names
from model.plan.language.printing import DRUG_TENSES, FREE_WORDS, ROUTES, TENSES, in_words
from model.plan.language.qualifiers import read_qualifier
from model.plan.language.special import READERS
from model.plan.tree import Bound, Has, Leaf, Tense
from model.terminology.concept import Concept
from model.terminology.measurements import measurement

_TIMES = r",?\s*at least (\d{1,4}) times"
_CANCER = "diagnosis:cancer"
_ANSWERS = "positive|negative|normal|abnormal|high|low"
_TENSES = {words: tense for tenses in (DRUG_TENSES, TENSES) for tense, words in tenses.items() if words}


def read_leaf(cursor: Cursor, names: Names) -> Leaf:
    """All of the cursor's words. The first reading that fits wins, or else the error that got furthest."""
    if cursor.peek(r"\["):
        return _finished(_free_words(cursor.bracketed()), cursor)
    errors: list[RuleError] = []
    for read in _readings(cursor, names):
        ahead = replace(cursor)
        try:
            if leaf := read(ahead, names):
                return _finished(leaf, ahead)
        except RuleError as error:
            errors.append(error)
    *_, (_, start) = _starts(cursor)
    raise max(errors, key=lambda error: error.start) if errors else names.unknown(start)


def _readings(cursor: Cursor, names: Names) -> Iterator[Callable[[Cursor, Names], Leaf | None]]:
    """The forms that rules are printed in come first, so that no new synonym can change what a stored rule means."""
    yield from (_of_person, _of_stay, _of_family, _of_own_disease, partial(_of_special, as_printed=True))
    synonyms = []
    for asked, start in _starts(cursor):
        for concept, end in names.at(start):
            read = partial(_of_concept, replace(asked, concept=concept), end, has_prefix=start.at > cursor.at)
            if " ".join(cursor.text[start.at : end].lower().split()) == concept.name.lower():
                yield read
            else:
                synonyms.append(read)
    yield partial(_of_special, as_printed=False)
    yield from synonyms


def _of_concept(asked: Has, end: int, cursor: Cursor, names: Names, *, has_prefix: bool) -> Leaf:
    if asked.concept.kind == Kind.OBSERVATION and has_prefix:
        raise cursor.error(f"{asked.concept.name} is a test. Give its result, and “ever” for any past one.")
    cursor.move_to(end)
    return _result(asked.concept, cursor) if asked.concept.kind == Kind.OBSERVATION else _has(asked, cursor, names)


def _of_own_disease(cursor: Cursor, names: Names) -> Leaf | None:
    *_, (asked, start) = _starts(cursor)
    if not start.take("the study['’]s disease"):
        return None
    cursor.move_to(start.at)
    return _has(replace(asked, concept=names.vocabulary[_CANCER], own=True), cursor, names)


def _of_special(cursor: Cursor, names: Names, *, as_printed: bool) -> Leaf | None:
    words = " ".join(cursor.rest.split())
    cursor.move_to(cursor.end)
    found = filter(None, (read(words, names.vocabulary) for read in READERS))
    return next((leaf for leaf in found if not as_printed or in_words(leaf).lower() == words.lower()), None)


def _finished(leaf: Leaf, cursor: Cursor) -> Leaf:
    if isinstance(leaf, Has | tree.Measured | tree.Tested | tree.Admitted) and (times := cursor.peek(_TIMES)):
        if int(times[1]) < 2:
            raise cursor.error("a count begins at 2. For once, leave it out.", until=times.end())
        cursor.take(_TIMES)
        leaf = tree.Counted(leaf, int(times[1]))
    if link := cursor.peek("and|or|unless|then"):
        raise cursor.error(f"write {link[0].upper()} in capitals to join two things.")
    if not cursor.is_done:
        raise cursor.error(
            "this is not understood here. Words that narrow a concept go in brackets: “asthma (severe)”."
        )
    return leaf


def _free_words(inner: Cursor) -> Leaf:
    for kind, words in FREE_WORDS.items():
        if inner.take(f"{words}(?::|$)"):
            return kind(unescaped(inner.rest))
    raise inner.error("a square bracket begins with “for a person:”, “not understood:” or “requires nothing:”.")


def _of_person(cursor: Cursor, _: Names) -> Leaf | None:
    if sex := cursor.take("(female|male)"):
        return tree.SexIs("female" if sex[1].lower() == "female" else "male")
    if cursor.take("of child-?bearing potential"):
        return tree.Fertile()
    return tree.Age(read_limits(cursor, None)) if cursor.take("age") else None


def _of_stay(cursor: Cursor, names: Names) -> Leaf | None:
    if not (stay := cursor.take("(currently )?(?:admitted|(seen in emergency))")):
        return None
    cause = names.one(cursor, "within|in the|,") if cursor.take("(?:with|for)(?! at least)") else None
    start, window = replace(cursor), read_window(cursor)
    if bool(stay[1]) == bool(window) or (window and window.relation != "within"):
        raise start.error("write “currently admitted”, or “admitted within the last 30 days”.")
    return tree.Admitted(window, cause, is_emergency=bool(stay[2]))


def _of_family(cursor: Cursor, names: Names) -> Leaf | None:
    if not cursor.take("family history of"):
        return None
    close = r"in a first[\s-]degree relative"
    return tree.InFamily(names.one(cursor, close), is_close=bool(cursor.take(close)))


def _starts(cursor: Cursor) -> Iterator[tuple[Has, Cursor]]:
    """Each place where the name may begin, with what the words before it ask."""
    asked, cursor = Has(Concept("", Kind.DIAGNOSIS, "", frozenset())), replace(cursor)
    yield asked, replace(cursor)
    if tense := next((tense for words, tense in _TENSES.items() if cursor.take(words)), None):
        yield (asked := replace(asked, tense=Tense(tense))), replace(cursor)
    if cursor.take("allergy to"):
        yield (asked := replace(asked, allergy=True)), replace(cursor)
    if cursor.take("known or suspected"):
        yield (asked := replace(asked, suspected=True)), replace(cursor)
    if cursor.take("other"):
        yield replace(asked, other=True), replace(cursor)


def _has(asked: Has, cursor: Cursor, names: Names) -> Has:
    qualifiers = []
    while True:
        if route := next((route for route, words in ROUTES.items() if cursor.take(words)), None):
            asked = replace(asked, route=route)
        elif not asked.excepting and cursor.peek(r"\(\s*except"):
            inner = cursor.bracketed()
            inner.take("except")
            asked = replace(asked, excepting=_exceptions(inner, names))
        elif cursor.peek(r"[(\[]"):
            qualifiers.append(read_qualifier(cursor, names))
        elif not asked.window and (window := read_window(cursor)):
            asked = replace(asked, window=window)
        else:
            return with_definition(replace(asked, qualifiers=tuple(qualifiers)), names.vocabulary)


def _exceptions(cursor: Cursor, names: Names) -> tuple[Concept, ...]:
    start, named = replace(cursor), names.several(cursor)
    if any(isinstance(each, tree.ConceptSet) for each in named):
        raise start.error("exceptions are concepts, and no codes or sets. Leave those codes out of the list instead.")
    return named


def _result(concept: Concept, cursor: Cursor) -> Leaf:
    cursor.take("result")
    if answer := cursor.take(_ANSWERS):
        return tree.Tested(concept, answer[0].lower(), read_window(cursor))
    if change := cursor.take("(rose|fell) by"):
        return _change(concept, cursor, rises=change[1].lower() == "rose")
    ever = bool(cursor.take("ever"))
    return tree.Measured(concept, read_limits(cursor, concept), read_window(cursor), ever)


def _change(concept: Concept, cursor: Cursor, *, rises: bool) -> Leaf:
    start, comparator = replace(cursor), read_comparator(cursor)
    if isinstance(concept, tree.ConceptSet):
        raise start.error("a change is of one test. Give its name, and no codes or set.")
    if comparator not in (">", ">="):
        raise start.error("write “at least” or “more than” before the size of the change.")
    ahead, known = replace(cursor), measurement(concept)
    number = read_number(ahead)
    # Of a result that is itself a percentage, a bare "%" counts points.
    is_relative = bool(ahead.take("% of its value" if known and known.unit == "%" else "%(?: of its value)?"))
    by = Bound(comparator, number, "%") if is_relative else read_amount(cursor, comparator, concept)
    cursor.move_to(max(cursor.at, ahead.at) if is_relative else cursor.at)
    start, window = replace(cursor), read_window(cursor)
    if not window or window.relation != "within":
        raise start.error("say when it changed, as in “within the last 6 months”.")
    return tree.Changed(concept, rises, by, is_relative, window)
