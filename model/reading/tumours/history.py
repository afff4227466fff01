"""A tumour's history. Every part cites the record that it was read from.

A part's `when` is the date that its record gives it, or else the day on which that record was written, by which it had
happened. `sure` is false where the record is in doubt, or may be about another of the patient's tumours.
"""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from model.chart import Quantity
from model.dates import When
from model.screening import Evidence
from model.terminology.concept import Concept

_NUMERALS = ("0", "I", "II", "III", "IV")


class Scale(StrEnum):
    GROUP = "stage"
    T = "T"
    N = "N"
    M = "M"


@dataclass(frozen=True, slots=True, order=True)
class Category:
    """Stage IIIB is rank 3 with the letters "b", and T1c is rank 1 with "c". Tis and Ta are rank 0."""

    rank: int
    letters: str = ""

    def on(self, scale: Scale) -> str:
        if scale == Scale.GROUP:
            return _NUMERALS[self.rank] + self.letters.upper()
        return f"{scale}{'' if scale == Scale.T and not self.rank and self.letters else self.rank}{self.letters}"


@dataclass(frozen=True, slots=True)
class Categories:
    """From one to another, both included with all their subdivisions: II to III holds IIIC."""

    low: Category
    high: Category

    def holds(self, other: "Categories") -> bool | None:
        """None if the other lies partly inside: stage III may or may not be IIIB."""
        if other.low > self._end or other._end < self.low:
            return False
        return True if other.low >= self.low and other._end <= self._end else None

    def on(self, scale: Scale) -> str:
        return self.low.on(scale) + (f" to {self.high.on(scale)}" if self.high != self.low else "")

    @property
    def _end(self) -> Category:
        return Category(self.high.rank, self.high.letters + "~")


class Alteration(StrEnum):
    ANY = "alteration"  # also "ALK positive" and "EGFR negative", which do not say what was looked for
    MUTATION = "mutation"
    INSERTION = "insertion"
    DELETION = "deletion"
    FUSION = "fusion"
    AMPLIFICATION = "amplification"
    LOSS = "loss"
    STATUS = "positive"  # of a receptor or a signature: ER, HER2, PD-L1, MSI
    LOW = "low"  # of HER2


@dataclass(frozen=True, slots=True)
class Variant:
    """What a test looks for, or a criterion asks for."""

    name: str  # a gene or marker of data/markers.tsv
    kind: Alteration = Alteration.ANY
    exon: int | None = None
    change: str = ""  # of the protein, in one-letter code: "G12C", or "V600" for any change of that codon
    origin: str = ""  # "germline" or "somatic"

    def __str__(self) -> str:
        exon = f"exon {self.exon}" if self.exon and not (self.change and self.kind == Alteration.MUTATION) else ""
        return " ".join(filter(None, [self.origin, self.name, exon, self.change, self.kind]))


class State(StrEnum):
    METASTATIC = "metastatic"
    ADVANCED = "advanced"
    LOCALLY_ADVANCED = "locally advanced"
    UNRESECTABLE = "unresectable"
    RESECTABLE = "resectable"
    MEASURABLE = "measurable"
    EVALUABLE = "evaluable"  # it can be followed, whether or not it can be measured
    RECURRENT = "recurrent"
    PROGRESSIVE = "progressive"
    CASTRATION_RESISTANT = "castration-resistant"
    PLATINUM_RESISTANT = "platinum-resistant"
    PLATINUM_SENSITIVE = "platinum-sensitive"
    CONTROLLED = "controlled"  # responding, stable or not progressing
    NO_EVIDENT = "no evident"  # no evidence of disease, or a complete remission


class Intent(StrEnum):
    """The setting of a treatment."""

    EARLY = "adjuvant"  # also neoadjuvant and definitive
    ADVANCED = "advanced"  # for metastatic, unresectable or relapsed disease
    UNSTATED = "unstated"


class Ending(StrEnum):
    PROGRESSION = "progression"
    TOXICITY = "toxicity"
    COMPLETED = "completed"
    STOPPED = "stopped"  # for a reason that is not given


@dataclass(frozen=True, slots=True, kw_only=True)
class Part:
    evidence: Evidence
    when: When | None = None
    dated: bool = False  # `when` is the day on which it happened, and not only a day by which it had
    sure: bool = True

    @property
    def day(self) -> date:
        """For putting parts in order."""
        return self.when.latest if self.when else date.min


@dataclass(frozen=True, slots=True)
class Diagnosis(Part):
    concept: Concept
    past: bool = False  # told of as history
    composed: bool = False  # put together from a site and a tissue, where the vocabulary found no such name


@dataclass(frozen=True, slots=True)
class Stage(Part):
    scale: Scale
    value: Categories
    basis: str = ""  # "clinical" or "pathologic", or a system other than TNM: "Rai", "ISS"


@dataclass(frozen=True, slots=True)
class Spread(Part):
    site: Concept  # "brain metastases", or "metastatic cancer" where no site is named
    present: bool = True
    treated: bool | None = None  # locally, by surgery or radiation
    is_hint: bool = False  # a lesion there, which nobody has called a metastasis


@dataclass(frozen=True, slots=True)
class Event(Part):
    state: State


@dataclass(frozen=True, slots=True)
class Marker(Part):
    variant: Variant
    present: bool | None  # None: equivocal, of unknown significance, or a level with no verdict
    level: Quantity | None = None  # its unit is "%", "CPS", "IHC" or "mut/Mb"


@dataclass(frozen=True, slots=True)
class Regimen(Part):
    """One record of treatment. Its `when` is the start."""

    drugs: tuple[Concept, ...]  # none in "progressed on second line"
    number: int | None = None  # of its line, if the record says
    intent: Intent = Intent.UNSTATED
    continues: bool = False  # maintenance, consolidation or conditioning, which is no line of its own
    last: When | None = None  # the last dose
    ongoing: bool = False
    ending: Ending | None = None
    backbone: frozenset[str] = frozenset()  # the names of the drugs that tell it from another regimen
    step: int = 0  # its place among the regimens of its sentence
    is_list: bool = False  # its drugs are parted by commas, and may have been several regimens


@dataclass(frozen=True, slots=True)
class Option(Part):
    """Drugs that a note discusses, plans or lists as relevant, and does not say were given."""

    drugs: tuple[Concept, ...]


@dataclass(frozen=True, slots=True)
class Tally(Part):
    """A count that a note gives: "three prior lines", "chemotherapy-naive"."""

    count: int
    drug: Concept | None = None
    intent: Intent = Intent.UNSTATED


@dataclass(frozen=True, slots=True)
class Line:
    """The records of one regimen, with its maintenance."""

    drugs: tuple[Concept, ...]
    records: tuple[Regimen, ...]
    number: int | None = None
    intent: Intent = Intent.UNSTATED
    began: When | None = None
    last: When | None = None
    ongoing: bool = False
    ending: Ending | None = None
    ended_by: Evidence | None = None
    sure: bool = True
    presumed: bool = False  # its intent rests only on the tumour's being called stage IV

    @property
    def name(self) -> str:
        return " + ".join(drug.name for drug in self.drugs) or "unnamed regimen"

    @property
    def evidence(self) -> Evidence:
        """Of the record that says most."""
        return max(self.records, key=lambda r: (r.sure, bool(r.number), len(r.drugs), r.dated)).evidence


@dataclass(frozen=True, slots=True)
class Tumour:
    """Each kind of part is oldest first."""

    concept: Concept  # the narrowest name that the chart gives it; "cancer" if it gives none
    diagnoses: tuple[Diagnosis, ...] = ()
    stages: tuple[Stage, ...] = ()
    spread: tuple[Spread, ...] = ()
    events: tuple[Event, ...] = ()
    markers: tuple[Marker, ...] = ()
    lines: tuple[Line, ...] = ()
    tallies: tuple[Tally, ...] = ()
    options: tuple[Option, ...] = ()

    def is_a(self, id: str) -> bool:
        return id in self.concept.ancestors or any(id in each.concept.ancestors for each in self.diagnoses)
