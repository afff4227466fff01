"""The treatment that a note says was given: "6/3/24-8/5/24 carbo/pem x4", "2L FOLFIRI, PD", "chemo-naive"."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from model.chart import Kind
from model.dates import When
from model.notes.finding import Assertion, Span
from model.screening import Says
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary
from model.tumours.history import Ending, Intent, Regimen, Tally
from model.tumours.passages import Passage, Section, is_range_of
from model.tumours.tables import either, key, rows

ANTICANCER = "drug:anticancer therapy"
# Given for other diseases too, so they count only as part of a regimen, or where a note numbers their line.
SHARED = frozenset(f"drug:{name}" for name in ("rituximab", "methotrexate", "everolimus", "ruxolitinib", "hydroxyurea"))

_COMBINATION = "drug:combination chemotherapy"
# One of these in place of another makes no new line.
_ALIKE = {"cisplatin": "carboplatin", "capecitabine": "fluorouracil"}
# Nor does adding or dropping one of these, which go on through several lines.
COMPANIONS = frozenset(
    {
        "bevacizumab",
        "trastuzumab",
        "rituximab",
        "leuprolide",
        "goserelin",
        "degarelix",
        "relugolix",
        "androgen deprivation therapy",
    }
)

COUNTS = {
    word: n for n, word in enumerate(["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"])
}
ORDINALS = {
    word: n for n, word in enumerate(["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"], 1)
}
_COUNT = rf"\d|{'|'.join(COUNTS)}"

_ROWS = rows("regimens")
_SHORT = {key(name): row for row in _ROWS for name in row["names"].split("|")}
_SPELLINGS = [name for row in _ROWS for name in row["names"].split("|")]
_SHORTHAND = re.compile(
    rf"(?<![\w.])(?:(?-i:{either(name for name in _SPELLINGS if not name.islower())})"
    rf"|{either(filter(str.islower, _SPELLINGS))})"
    r"(?![a-wyz\d]|x(?!\s?\d))",
    re.IGNORECASE,
)
_RESISTED = re.compile(r"\b(\w+)[\s-](?:resistant|refractory|naive)\b", re.IGNORECASE)
_DOSE = r"(?:\s?\(?[\d.,]+\s?(?:mg|g)(?:/m[2²]|/kg)?\)?|\s?\(?auc\s?\d\)?|\s?\(\w+\))?"
_TOGETHER = re.compile(
    rf"{_DOSE}\s?(?:(?:[/+&-]|,|and|with|plus)\s?(?:dex\w*|leucovorin|lv|prednisone)\s?)?"
    r"(?P<joiner>[/+&-]|,?\s?(?:and|with|plus|in combination with)|,|\(|)\s?"
    r"(?:(?:weekly|concurrent|oral|nab-?|liposomal)\s?)?",
    re.IGNORECASE,
)
_NUMBERED = re.compile(
    rf"\b(?:(?P<word>{'|'.join(ORDINALS)}|front)[\s-]?line|(?P<digit>[1-9])"
    r"(?:(?:st|nd|rd|th)[\s-]?line|(?-i:L)\b(?!\s?(?:nc|o2|/|of\b|ns\b|nasal|via|oxy|bolus|fluid)))"
    r"|(?:line|lot)\s?#?(?P<after>[1-9])\b(?![/.]\d))",
    re.IGNORECASE,
)
_EARLY = re.compile(
    r"\b(?:(?:neo)?[\s-]?adj(?:uvant(?:ly)?)?|peri-?op\w*|pre-?op\w*|post-?op\w*|definitive|curative|chemo-?"
    r"(?:radi\w+|x?rt))\b",
    re.IGNORECASE,
)
_ADVANCED = re.compile(
    r"\b(?:palliative|salvage|(?:for|in) (?:(?:the|her|his) )?(?:metastatic|advanced|recurren\w+|relapse\w*|stage iv)"
    r"|relapse:)",
    re.IGNORECASE,
)
_CONTINUES = re.compile(
    r"\b(?:maint(?:enance)?|consolidation|conditioning|bridging|lymphodepl\w+|a?sct|transplant)\b", re.IGNORECASE
)
_GIVEN = re.compile(
    r"\b(?:s/p|status post|receiv\w+|treated|started|began|begun|initiated|commenced|complet\w+|underwent|had|got"
    r"|given|on|continu\w+"
    r"|tolerat\w+|tak(?:es|ing)|then|followed by|switch\w*|chang\w+|transition\w*|after|prior|previous\w*|last|since"
    r"|stopped|discontinued"
    r"|held|failed|despite|refractory|resistan\w+|progress\w+|cycles?|c\d+(?:d\d+)?|maintenance|(?:neo)?adjuvant"
    r"|induction)\b"
    r"|(?<![a-w])x\s?\d|->|→",
    re.IGNORECASE,
)
_GIVEN_CLASS = re.compile(
    r"\b(?:s/p|received|receiving|treated with|completed|started|underwent|prior|previous|"
    r"(?:is|currently|presently) on|cycles of)\s(?:\S+\s){0,2}$",
    re.IGNORECASE,
)
_OPTION = re.compile(
    r"\b(?:options?|consider\w*|discuss\w*|recommend\w*|candidate|could|would|may(?! \d)|might|plan(?:s|ned|ning)?"
    r"(?! name)|will|eligible|refer\w*"
    r"|if|pending|offer\w*|prefer\w*|declin\w+|refus\w+|propos\w+|alternativ\w+|next(?![\s-]gen)|consent\w*"
    r"|anticipat\w+|schedul\w+|to (?:start|begin|receive)"
    r"|standard of care|appropriate|indicated|reasonable|typically|usually|guidelines?|nccn|suggest\w*|advis\w+"
    r"|rationale|start|begin|initiate|switch to|proceed|favor|reserve|risks?|benefits?|await\w*|authori[sz]ation"
    r"|such as|e\.g)\b",
    re.IGNORECASE,
)
_DONE = re.compile(
    r"\b(?:s/p|received|started|completed|progress(?:ed|ion|ing) (?:on|after|through)|after|continu\w+|currently"
    r"|prior|previous\w*)\b",
    re.IGNORECASE,
)
_OPTION_NEXT = re.compile(
    r"[^,;.]{0,12}\b(?:vs|versus|or (?:a )?(?:clinical )?trial)\b|[^,;.]{0,30}\b"
    r"(?:(?:is|was|were|are|being) (?:\w+ )?(?:an? )?"
    r"(?:option|discussed|recommended|planned|considered|offered|declined|deferred)|to (?:start|begin)|planned"
    r"|next week|at progression|if\b|would|will (?:start|begin))",
    re.IGNORECASE,
)
_ONGOING = re.compile(
    r"\b(?:continu(?:e|es|ing)|currently|ongoing|remains on|now on|is on|tolerating|present|c\d+d\d+ today)\b",
    re.IGNORECASE,
)
_PROGRESSED = (
    r"progress(?:ed|ion|ing|ive disease)|(?-i:PD|POD)(?!-?L?[12]\b| L1)|refractory|resistan(?:ce|t)|failed"
    r"|failure|relapsed?|recurred"
)
_PROGRESSED_ON = re.compile(
    rf"\b(?:{_PROGRESSED})\b(?:(?:\s[^\s,;]+){{0,5}}?\s(?:on|after|through|despite|to|following|during|of|with"
    rf"(?= \w+ line)))?(?:\s(?:[\w/-]+)){{0,4}}?\s$",
    re.IGNORECASE,
)
_PROGRESSED_NEXT = re.compile(rf"\b(?:{_PROGRESSED})\b(?![\s-]free)", re.IGNORECASE)
_NOT_SO = re.compile(
    r"\b(?:no|not|without|until|at|upon|if|for(?<!ed for))\s(?:(?:evidence|signs?|of|disease|radiographic|clinical"
    r"|further)\s){0,4}$",
    re.IGNORECASE,
)
_TOXIC = re.compile(
    r"intoleran\w+|not tolerate\w*|poorly tolerated|toxicit\w+|adverse|"
    r"(?:stopped|discontinued|d/c'?d?)\b[^,;]{0,25}\b(?:for|due to|because of|2/2|secondary to)\s"
    r"(?!.{0,20}(?:progress|PD))",
    re.IGNORECASE,
)
_STOPPED = re.compile(r"\b(?:stopped|discontinued|d/c'?d|off|ended|last|until|through)\b", re.IGNORECASE)
_COMPLETED = re.compile(r"\b(?:completed?|finished|s/p|status post)\b|(?<![a-w])x\s?\d", re.IGNORECASE)
_NEXT_REGIMEN = re.compile(
    r";|\b(?:then|followed by|switch\w*|chang\w+|transition\w*|now|subsequently|started|began|currently)\b",
    re.IGNORECASE,
)

_THERAPY = r"(?:(?:systemic|anti-?cancer|cancer|palliative|cytotoxic)[\s-])*(?:therap(?:y|ies)|treatments?|tx|rx)"
_NAIVE = re.compile(
    rf"\b(?:treatment|therapy|tx)[\s-]naive|previously untreated|(?:not|never) (?:yet )?been treated"
    rf"|\b(?:no(?: prior| previous)|(?:not|never) (?:yet )?(?:received|had|started)(?: any)?(?: prior)?)\s{_THERAPY}"
    r"(?! with)"
    r"|\bno systemic (?:therapy|treatment)(?: to date| yet| so far)",
    re.IGNORECASE,
)
_NONE_BEFORE = re.compile(
    r"\b(?:no (?:prior|previous)|(?:not|never) (?:yet )?(?:received|had)(?: any)?(?: prior)?|naive to)\s"
    r"(?:systemic\s)?$",
    re.IGNORECASE,
)
_COUNTED = re.compile(
    rf"(?<![\w/.-])(?P<count>{_COUNT})\s(?:(?:prior|previous|different|total|systemic)\s){{0,3}}(?:\w+\s)??"
    r"(?:lines?|regimens?|(?-i:LOT))\b(?!\s?(?:placed|in place))"
    r"|\b(?:prior )?lines(?: of \w+(?: \w+)?)?\s?[:=]\s?(?P<after>\d)\b(?![).L/])",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class _Run:
    """Drugs that are written together."""

    span: Span
    drugs: tuple[Concept, ...]
    assertion: Assertion
    is_weak: bool = False
    is_list: bool = False  # with commas, so that it may be several regimens


def backbone_of(drugs: Iterable[Concept], vocabulary: Vocabulary) -> frozenset[str]:
    """The single drugs that tell a regimen from another: those in FOLFOX, and none for "chemotherapy"."""
    inside = (vocabulary[id] for drug in drugs for id in drug.ancestors)
    single = (each for each in inside if not each.tags & {"class", "broad"} and _COMBINATION not in each.ancestors)
    names = {_ALIKE.get(each.name, each.name) for each in single}
    return frozenset(names - COMPANIONS or names)


def shorthand_in(text: str, vocabulary: Vocabulary) -> Iterator[tuple[Span, tuple[Concept, ...], bool]]:
    """Each with its drugs, and whether it has other meanings."""
    for match in _SHORTHAND.finditer(text):
        row = _SHORT[key(match[0])]
        yield (
            Span(*match.span()),
            tuple(vocabulary[f"drug:{name}"] for name in row["drugs"].split("|")),
            bool(row["weak"]),
        )


def regimens_in(passage: Passage, vocabulary: Vocabulary) -> Iterator[tuple[Span, Regimen | Tally]]:
    text, runs = passage.text, _runs(passage, vocabulary)
    tallies = list(_tallies(passage, runs))
    yield from tallies
    runs = [run for run in runs if not any(s.start <= run.span.start < s.end for s, _ in tallies)]
    if (
        not runs
        and (numbered := _NUMBERED.search(text))
        and re.search(r"\b(?:on|after|failed|completed|s/p)\s(?:h\w\w\s)?$", text[: numbered.start()])
    ):
        runs = [_Run(Span(*numbered.span()), (), passage.context(numbered.start()).assertion)]
    edges = [0, *(_parting(text, one.span, other.span) for one, other in itertools.pairwise(runs)), len(text)]
    before: Regimen | None = None
    for i, run in enumerate(runs):
        clause = Span(edges[i], edges[i + 1])
        is_listed = bool(i) and not re.sub(r",|\band\b|\s", "", text[runs[i - 1].span.end : run.span.start])
        if regimen := _regimen(passage, run, clause, before if is_listed else None):
            yield run.span, replace(regimen, backbone=backbone_of(run.drugs, vocabulary), is_list=run.is_list)
        before = regimen


def amended(regimen: Regimen, passage: Passage) -> Regimen:
    """With what a following sentence that names no drug says: "Line of treatment: Second Line", "Stopped for PD"."""
    text = passage.text
    if _OPTION.search(text.partition(":")[2] or text):
        return regimen
    is_label = ":" in text[:30]
    number, intent = (_number(text), _intent(text)) if is_label else (None, Intent.UNSTATED)
    ending = (
        _ending("", text)
        if re.match(rf"\W*(?:{_PROGRESSED}|stopped|discontinu|reason|d/c)", text, re.IGNORECASE)
        else None
    )
    return replace(
        regimen,
        number=regimen.number or number,
        intent=intent if regimen.intent == Intent.UNSTATED else regimen.intent,
        ending=ending or regimen.ending,
        sure=regimen.sure or bool(number),
    )


def _runs(passage: Passage, vocabulary: Vocabulary) -> list[_Run]:
    text = passage.text
    found = [
        _Run(name.span, (name.concept,), name.context.assertion, name.concept.id in SHARED)
        for name in passage.names
        if name.concept.kind == Kind.DRUG and (ANTICANCER in name.concept.ancestors or name.concept.id in SHARED)
    ]
    for match in _RESISTED.finditer(text):  # to the reader of notes, such a word names no drug that is taken
        named = tuple(each for each in vocabulary.named(match[1]) if ANTICANCER in each.ancestors)
        if named and not any(run.span.start <= match.start() < run.span.end for run in found):
            found.append(_Run(Span(*match.span(1)), named[:1], passage.context(match.start()).assertion))
    for span, drugs, is_weak in shorthand_in(text, vocabulary):
        inside = [run for run in found if run.span.start < span.end and span.start < run.span.end]
        if all(run.span.end - run.span.start < span.end - span.start for run in inside):
            found = [run for run in found if run not in inside]
            found.append(_Run(span, drugs, passage.context(span.start).assertion, is_weak))
    runs: list[_Run] = []
    for run in sorted(found, key=lambda each: each.span.start):
        joint = _TOGETHER.fullmatch(text, runs[-1].span.end, max(runs[-1].span.end, run.span.start)) if runs else None
        if joint and not _are_apart(runs[-1], run, joint["joiner"], text):
            last = runs.pop()
            is_weak = last.is_weak and run.is_weak and joint["joiner"] not in ("/", "+", "-")
            run = _Run(
                Span(last.span.start, run.span.end),
                tuple(dict.fromkeys(last.drugs + run.drugs)),
                last.assertion,
                is_weak,
                last.is_list or "," in joint["joiner"],
            )
        runs.append(run)
    return [run for run in runs if not run.is_weak or _is_vouched(text, run.span)]


def _are_apart(one: _Run, other: _Run, joiner: str, text: str) -> bool:
    """ "FOLFOX, FOLFIRI" and "progressed on sunitinib and nivolumab" are two regimens each."""
    if "," not in joiner and "and" not in joiner:
        return False
    is_whole = any(
        "drug:combination chemotherapy" in d.ancestors or "class" in d.tags for d in other.drugs
    ) or "/" in one.span.of(text)
    return is_whole or text[other.span.end :].startswith("/")


def _is_vouched(text: str, span: Span) -> bool:
    before, after = text[max(0, span.start - 25) : span.start], text[span.end :][:25]
    lead = re.search(
        r"(?:line|\dL|adjuvant|maintenance|induction|relapse:|cycles of|progress\w+ on|PD on)[\s:]+$",
        before,
        re.IGNORECASE,
    )
    return bool(lead or re.match(r"\s?x\s?\d|\s(?:maintenance|induction|chemo)", after, re.IGNORECASE))


def _parting(text: str, one: Span, other: Span) -> int:
    """Where the words about one regimen end and those about the next begin."""
    between = text[one.end : other.start]
    if (cut := _NEXT_REGIMEN.search(between)) and not _PROGRESSED_NEXT.search(between, cut.end()):
        return one.end + cut.start()
    if (
        re.search(r"\b(?:on|after|through|despite|to)\s(?:\S+\s)?$", between)
        and (said := _PROGRESSED_NEXT.search(between))
        and not cut
    ):
        return one.end + said.start()
    marks = [mark.end() for mark in re.finditer(r"[,;\n]|->|→|\b(?:then|and)\b", between)]
    numbered = _NUMBERED.search(between)
    return one.end + (marks[-1] if marks else numbered.start() if numbered else len(between) if cut else 0)


def _regimen(passage: Passage, run: _Run, clause: Span, listed_after: Regimen | None) -> Regimen | None:
    text = passage.text
    before, after = text[clause.start : run.span.start], text[run.span.end : clause.end]
    if not _was_given(passage, run, after):
        return None
    near = f"{before[-70:]} {run.span.of(text)} {after[:45]}"
    number = _number(before[-60:]) or _number(run.span.of(text)) or _number(re.split(r"[,;]", after[:45])[0])
    ending = _ending(before, after) or (
        listed_after.ending if listed_after and listed_after.ending == Ending.PROGRESSION else None
    )
    began, last = _dates(passage, run.span, clause)
    is_shown = number or ending or began or last or _GIVEN.search(near) or passage.section == Section.HISTORY
    if run.drugs and all("class" in drug.tags for drug in run.drugs):  # a class is more often talked about than given
        is_shown = (
            number
            or ending == Ending.PROGRESSION
            or passage.entry
            or _GIVEN_CLASS.search(before)
            or _EARLY.search(near)
        )
    is_ongoing = not ending and not last and bool(_ONGOING.search(near) or re.search(r"\bon\s(?:\S+\s)?$", before))
    name = " + ".join(drug.name for drug in run.drugs) or f"line {number}"
    cited = passage.cite(run.span, name, Says.NOW if is_ongoing else Says.PAST)
    cited["sure"] = bool(is_shown or (listed_after and listed_after.sure)) and run.assertion != Assertion.DOUBTED
    cited["when"], cited["dated"] = began or last or passage.source.when, bool(began)
    continues = bool(
        _CONTINUES.search(before[-25:]) or _CONTINUES.match(after.lstrip(" (,")) or _is_conditioning(run, text)
    )
    return Regimen(
        run.drugs,
        number,
        _intent(f"{before[-32:]} {run.span.of(text)} {after[:45]}"),
        continues,
        last,
        is_ongoing,
        ending,
        **cited,
    )


def _was_given(passage: Passage, run: _Run, after: str) -> bool:
    lead = passage.text[: run.span.start].rpartition(";")[2]
    options = [each.end() for each in _OPTION.finditer(lead)]
    is_done = _DONE.search(lead, options[-1] if options else 0)
    if ((options or passage.section == Section.OPTIONS) and not is_done) or (_OPTION_NEXT.match(after) and not is_done):
        return False
    if run.assertion == Assertion.NEGATED:  # "no progression on osimertinib"
        return bool(
            re.search(
                r"(?:progress|recurr|toxicit|effects|disease)\w*\s(?:\w+\s)?(?:on|after|with|from|since)\s$"
                r"|tolerate\s(?:the\s)?$",
                lead,
            )
        )
    if run.assertion == Assertion.PLANNED:  # "will continue osimertinib"
        return bool(re.search(r"continue\s(?:\w+\s)?$", lead, re.IGNORECASE))
    return run.assertion in (Assertion.AFFIRMED, Assertion.DOUBTED) and not re.match(
        r"[\s-]+(?:naive|ineligible|induced|class)", after
    )


def _is_conditioning(run: _Run, text: str) -> bool:
    return [drug.name for drug in run.drugs] == ["melphalan"] and bool(_CONTINUES.search(text))


def _number(words: str) -> int | None:
    found = [*_NUMBERED.finditer(words)]
    if not found:
        return None
    word = (found[-1]["word"] or "").lower()
    return ORDINALS.get(word, 1) if word else int(found[-1]["digit"] or found[-1]["after"])


def _intent(words: str) -> Intent:
    is_early, is_advanced = _EARLY.search(words), _ADVANCED.search(words)
    return Intent.UNSTATED if bool(is_early) == bool(is_advanced) else Intent.EARLY if is_early else Intent.ADVANCED


def _ending(before: str, after: str) -> Ending | None:
    """From the words before and after a regimen's drugs."""
    if _progressed_before(before) or _progressed_after(before, after):
        return Ending.PROGRESSION
    around = f"{before[-30:]} {after[:70]}"
    toxic = _TOXIC.search(around)
    is_toxic = toxic and not re.search(r"\b(?:no|without|minimal|monitor\w*)\b", around[: toxic.start()], re.IGNORECASE)
    if toxic and is_toxic and ("tolera" in toxic[0].lower() or _STOPPED.search(around)):
        return Ending.TOXICITY
    if re.search(r"\b(?:stopped|discontinued|d/c'?d)\b", f"{before[-20:]} {after[:30]}", re.IGNORECASE):
        return Ending.STOPPED
    is_complete = _COMPLETED.search(f"{before[-35:]} {after[:14]}") and not re.search(
        r"cycle \d", before, re.IGNORECASE
    )
    return Ending.COMPLETED if is_complete and not _ONGOING.search(around) else None


def _progressed_before(before: str) -> bool:
    """ "Progressed on X", but not "progressed and was started on X"."""
    said = _PROGRESSED_ON.search(before)
    if not said or _NOT_SO.search(before[: said.start()]):
        return False
    is_linked = re.search(r"\b(?:on|after|through|despite|to|following|during|of)\s|^fail", said[0], re.IGNORECASE)
    is_next = re.search(
        r"\b(?:start|switch|chang|began|now|then|treated|receiv(?!ing))|\bon \d+/", said[0], re.IGNORECASE
    )
    return bool(is_linked and not is_next)


def _progressed_after(before: str, after: str) -> bool:
    """ "X, PD in May" and "X was stopped for progression", but not "X for progression"."""
    said = _PROGRESSED_NEXT.search(after[:110])
    if not said or _NOT_SO.search(lead := after[: said.start()]):
        return False
    return not re.search(r"\b(?:for|after|following|given)\s(?:\w+\s){0,2}$", lead) or bool(
        _STOPPED.search(before[-20:] + lead)
    )


def _dates(passage: Passage, run: Span, clause: Span) -> tuple[When | None, When | None]:
    """Of the first dose and the last."""
    text = passage.text
    dates = [(span, when) for span, when in passage.dates if clause.start <= span.start < clause.end]
    for (first, began), (second, last) in itertools.pairwise(dates):
        if is_range_of(text, first, second):
            return began, last
    began_on = ended_on = None
    for span, when in dates:
        between = text[min(span.end, run.end) : max(span.start, run.start)]
        lead = text[max(clause.start, min(span.start, run.start) - 25) : max(span.start, run.start)]
        if _PROGRESSED_NEXT.search(lead) and not re.search(r"relapse:|start|switch", lead, re.IGNORECASE):
            continue
        if _STOPPED.search(lead) or re.search(r"\b(?:completed?|finished)\b", lead, re.IGNORECASE):
            ended_on = ended_on or when
        elif len(between) < 70 and not re.search(
            r"\bc(?:ycle )?(?:[2-9]|\d\d)|today|continu", lead + span.of(text), re.IGNORECASE
        ):
            began_on = began_on or when
    if not dates and passage.entry and not clause.start and not _PROGRESSED_NEXT.search(text, 0, run.start):
        if _STOPPED.search(text, 0, clause.end):
            return None, passage.entry[-1]
        return passage.entry[0], passage.entry[1] if passage.entry[1:] else None
    return began_on, ended_on


def _tallies(passage: Passage, runs: Sequence[_Run]) -> Iterator[tuple[Span, Tally]]:
    text = passage.text
    found: list[tuple[Span, int, Concept | None]] = [(Span(*each.span()), 0, None) for each in _NAIVE.finditer(text)]
    for run in runs:
        lead, naive = (
            _NONE_BEFORE.search(text, 0, run.span.start),
            re.match(r"[\s-]naive", text[run.span.end :], re.IGNORECASE),
        )
        if lead or naive:
            span = Span(lead.start() if lead else run.span.start, run.span.end + (naive.end() if naive else 0))
            found += [(span, 0, None if drug.id == ANTICANCER else drug) for drug in run.drugs]
    for match in _COUNTED.finditer(text):
        said, span = (match["count"] or match["after"]).lower(), Span(*match.span())
        of = [
            r
            for r in runs
            if span.start < r.span.start <= span.end + len(" of systemic ") and "class" in r.drugs[0].tags
        ]
        if not re.search(r"\b(?:least|than|up to)\s$|[<>≤≥]\s?$", text[: span.start]) and not _OPTION.search(
            text, 0, span.start
        ):
            drug = of[0].drugs[0] if of and of[0].drugs[0].id != ANTICANCER else None
            found.append(
                (
                    Span(span.start, max(span.end, of[0].span.end if of else 0)),
                    COUNTS.get(said) or int(said.replace("zero", "0")),
                    drug,
                )
            )
    for span, count, drug in found:
        if passage.is_own(span.start):
            label = f"{count or 'no'} line{'s' * (count != 1)} of {drug.name if drug else 'therapy'}"
            intent = Intent.ADVANCED if _ADVANCED.search(text[span.end :][:45]) else Intent.UNSTATED
            yield span, Tally(count, drug, intent, **passage.cite(span, label, Says.PAST if count else Says.ABSENT))
