"""Each tumour's history in a few rows, and its lines of therapy placed on one time axis."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TypeVar

from agent.web.figures.excerpt import Excerpt, find_excerpt
from model.chart import Chart
from model.dates import When
from model.reading.tumours.extent import events, metastases, most_exact
from model.reading.tumours.genes import GENES
from model.reading.tumours.history import Alteration, Line, Marker, Part, Scale, Stage, State, Tumour
from model.reading.tumours.identity import is_minor
from model.reading.tumours.sites import METASTASIS, is_primary
from model.reading.tumours.staging import stage_in_words
from model.screening import Evidence

P = TypeVar("P", bound=Part)

_COURSE = {
    State.RECURRENT: "Recurrence",
    State.PROGRESSIVE: "Progression",
    State.CONTROLLED: "Responding or stable",
    State.NO_EVIDENT: "No evidence of disease",
}
_NARROWEST_BAR = 1.0  # percent of the axis


@dataclass(frozen=True, slots=True)
class Entry:
    words: str
    evidence: Evidence
    excerpt: Excerpt | None
    remark: str = ""  # a date, or that the metastases were treated
    sure: bool = True


@dataclass(frozen=True, slots=True)
class Bar:
    line: Line
    number: int | None  # None where the notes give none, or the same to two lines
    name: Entry
    ending: Entry | None
    dates: str
    place: tuple[float, float] | None = None  # its left edge and its width, in percent. None if it has no date
    is_open: bool = False  # its end is not known


@dataclass(frozen=True, slots=True)
class History:
    name: Entry | None
    rows: tuple[tuple[str, tuple[Entry, ...]], ...]
    bars: tuple[Bar, ...]
    axis: tuple[date, date] | None


def make_histories(tumours: Sequence[Tumour], chart: Chart, today: date) -> list[History]:
    """A small skin cancer with nothing known of it is left to the list of records."""
    histories = [(tumour, _Writer(tumour, chart).history(today)) for tumour in tumours]
    return [each for tumour, each in histories if each.rows or each.bars or not is_minor([tumour.concept])]


class _Writer:
    def __init__(self, tumour: Tumour, chart: Chart) -> None:
        self._tumour, self._chart = tumour, chart

    def history(self, today: date) -> History:
        tumour = self._tumour
        named = [each for each in tumour.diagnoses if each.concept == tumour.concept]
        began = min(
            (each.when for each in tumour.diagnoses if each.dated and each.when and is_primary(each.concept)),
            default=None,
        )
        markers = self._markers()
        rows = {
            "Stage": self._stages(),
            "Spread": self._spread(),
            "Course": self._course(),
            "Markers": (self._entry(each) for each in markers if not _is_absent(each)),
            "Tested, absent": (
                self._entry(each, words=str(each.variant).removesuffix(" alteration"))
                for each in markers
                if _is_absent(each)
            ),
            "Treatment": (
                self._entry(each, _when(each.when) if each.when else "")
                for each in tumour.tallies[-1:]
                if each.count or not tumour.lines
            ),
        }
        lines = [line for line in tumour.lines if line.sure]
        first = min((line.began.earliest for line in lines if line.began), default=None)
        axis = (first, today) if first and first < today else None
        return History(
            self._entry(_best(named), f"since {_when(began)}" if began else "") if named else None,
            tuple((title, entries) for title, row in rows.items() if (entries := tuple(row))),
            tuple(self._bar(line, lines, axis) for line in lines),
            axis,
        )

    def _stages(self) -> Iterator[Entry]:
        """The most exact of each scale, and the stage now if metastases have changed it."""
        stages = self._tumour.stages
        for scale in Scale:
            exact = most_exact([each for each in stages if each.scale == scale])
            for same in _grouped(exact, lambda stage: stage.value):
                stage = _best(same)
                basis = stage.basis if scale == Scale.GROUP else ""
                yield self._entry(
                    stage, words=stage.basis[:1] * (scale != Scale.GROUP) + stage_in_words(scale, [stage.value], basis)
                )
        spread = [part for part in metastases(self._tumour) if part.sure]
        if spread and stages and not any(isinstance(part, Stage) for part in spread):
            yield self._entry(_best(spread), words="now metastatic")

    def _spread(self) -> Iterator[Entry]:
        found = [each for each in self._tumour.spread if each.present and each.sure]
        for same in _grouped([each for each in found if each.site.id != METASTASIS] or found, lambda each: each.site):
            said = [each for each in same if each.treated is not None][-1:]
            name = "metastatic" if same[0].site.id == METASTASIS else same[0].site.name.removesuffix(" metastases")
            yield self._entry(_best(said or same), "treated" if said and said[0].treated else "", name)

    def _course(self) -> Iterator[Entry]:
        """The first recurrence, the last progression, and the latest word if it is a better one."""
        course = [each for each in events(self._tumour, *_COURSE) if each.sure]
        recurred, grown = ([each for each in course if each.state == state] for state in list(_COURSE)[:2])
        shown = [*recurred[:1], *([each for each in grown if each.dated] or grown)[-1:]]
        calm = [each for each in course if each not in (*recurred, *grown)][-1:]
        shown += [each for each in calm if all(each.day >= other.day for other in shown)]
        for event in shown:
            when = f"{'' if event.dated else 'by '}{_when(event.when)}" if event.when else ""
            yield self._entry(event, when, _COURSE[event.state])

    def _markers(self) -> list[Marker]:
        """Each once, without variants of unknown significance or the proteins behind a mismatch repair result."""
        markers = [
            each for each in self._tumour.markers if each.present is not None or each.variant.kind == Alteration.STATUS
        ]
        if any(each.variant.name == "MSI" for each in markers):
            markers = [each for each in markers if GENES[each.variant.name].group != "MSI"]
        kinds = _grouped(markers, lambda each: (each.variant, each.present))
        markers = [max(reversed(same), key=lambda each: (each.sure, bool(each.level))) for same in kinds]
        return [each for each in markers if not any(_says_more(other, each) for other in markers)]

    def _bar(self, line: Line, lines: Sequence[Line], axis: tuple[date, date] | None) -> Bar:
        name = Entry(line.name, line.evidence, find_excerpt(self._chart, line.evidence))
        ending = (
            Entry(line.ending, line.ended_by, find_excerpt(self._chart, line.ended_by))
            if line.ending and line.ended_by
            else None
        )
        number = line.number if sum(each.number == line.number for each in lines) == 1 else None
        last = (
            max((each.evidence.when for each in line.records if each.evidence.when), default=None)
            if line.ongoing
            else line.last
        )
        dates = f"From {_when(line.began)}" if line.began else "Start not dated"
        dates += (
            f", {'last noted' if line.ongoing else 'last dose'} {_when(last)}" if last and last != line.began else ""
        )
        if not (axis and line.began):
            return Bar(line, number, name, ending, dates)
        following = min(
            (each.began.earliest for each in lines if each.began and each.began > line.began), default=axis[1]
        )
        end = last.latest if last and last != line.began else following
        left, right = (100 * (min(day, axis[1]) - axis[0]) / (axis[1] - axis[0]) for day in (line.began.earliest, end))
        left = min(left, 100 - _NARROWEST_BAR)
        place = round(left, 1), round(max(right - left, _NARROWEST_BAR), 1)
        return Bar(line, number, name, ending, dates, place, is_open=end == following)

    def _entry(self, part: Part, remark: str = "", words: str = "") -> Entry:
        return Entry(
            words or part.evidence.label, part.evidence, find_excerpt(self._chart, part.evidence), remark, part.sure
        )


def _grouped(parts: Iterable[P], key: Callable[[P], Hashable]) -> list[list[P]]:
    groups: dict[Hashable, list[P]] = {}
    for part in parts:
        groups.setdefault(key(part), []).append(part)
    return list(groups.values())


def _best(parts: Sequence[P]) -> P:
    """The first that is sure and has a quote to link to."""
    return max(parts, key=lambda part: (part.sure, bool(part.evidence.quote)))


def _when(when: When) -> str:
    """ "4 Mar 2021", "Mar 2021", "2021", and "about Mar 2021" for a time such as "three months ago"."""
    if when.earliest == when.latest:
        return f"{when.latest.day} {when.latest:%b %Y}"
    middle = when.earliest + (when.latest - when.earliest) / 2
    return ("about " if "/" in str(when) else "") + format(
        middle, "%Y" if (when.latest - when.earliest).days > 200 else "%b %Y"
    )


def _is_absent(marker: Marker) -> bool:
    return marker.present is False and marker.variant.kind != Alteration.STATUS


def _says_more(one: Marker, other: Marker) -> bool:
    """ "EGFR L858R" makes "EGFR mutation" needless, and so does a FISH result an equivocal stain."""
    mine, theirs = one.variant, other.variant
    if mine.name != theirs.name or one is other or (other.sure and not one.sure):
        return False
    if other.present is None or _is_absent(other):
        return (
            mine.kind == (Alteration.ANY if _is_absent(other) else theirs.kind)
            and one.present is not None
            and not (_is_absent(other) and one.present)
        )
    is_alike = theirs.kind in (Alteration.ANY, Alteration.MUTATION, mine.kind) and mine.kind != Alteration.STATUS
    detail = [(bool(each.change), bool(each.exon), each.kind != Alteration.ANY) for each in (mine, theirs)]
    return bool(one.present and other.present) and is_alike and not theirs.change and detail[0] > detail[1]
