"""The result of screening one chart for one study."""

from dataclasses import dataclass
from datetime import date
from enum import Enum, StrEnum, auto

from model.chart import Gap
from model.dates import When
from model.study import Section


class Verdict(StrEnum):
    """Whether the criterion's statement holds, whichever section it is in."""

    MET = "met"
    NOT_MET = "not_met"
    UNKNOWN = "unknown"


class Basis(StrEnum):
    RECORD = "record"
    REVIEWER = "reviewer"
    NO_RECORD = "no_record"
    MODEL = "model"
    NONE = "none"


class Outcome(StrEnum):
    CANDIDATE = "candidate"
    ELIGIBLE_LATER = "eligible_later"
    EXCLUDED = "excluded"
    NOT_RELEVANT = "not_relevant"
    UNDETERMINED = "undetermined"
    SUPPRESSED = "suppressed"

    @property
    def listed(self) -> bool:
        return self in (Outcome.CANDIDATE, Outcome.ELIGIBLE_LATER)


class Detail(Enum):
    """How much a result must show. The outcome is the same whichever is asked for."""

    COUNTED = auto()  # the rules' verdicts for the relevant, and no score: all that a funnel needs
    LISTED = auto()  # criteria and a score for the listed
    NEAR = auto()  # those for the relevant, and a score for whoever lacks one part: all that a worklist keeps
    RELEVANT = auto()  # criteria for the relevant, and a score for everyone
    EVERYONE = auto()


class Says(StrEnum):
    """What a passage shows of a name in it, for this patient."""

    NOW = "now"  # has it or takes it; of a result, it is the current one
    PAST = "past"
    ABSENT = "absent"
    ALLERGIC = "allergic"
    PLANNED = "planned"
    OTHER = "other"  # a risk, an option, a relative's, a word in another sense


@dataclass(frozen=True, slots=True)
class Claim:
    """What the rules take a name in a note to say. The second reader checks it before it decides anything."""

    start: int  # of the name, in the note's text
    end: int
    says: Says


@dataclass(frozen=True, slots=True)
class Evidence:
    resource: str
    when: When | None = None
    label: str = ""  # the record in a few words, never a note's own text
    quote: str = ""  # note.text[start : start + len(quote)]
    start: int | None = None
    flag: str = ""  # the note's: "preliminary" or "superseded"
    claim: Claim | None = None  # of a quote that the rules read


@dataclass(frozen=True, slots=True)
class ComposeSignal:
    """The network's own output, and where it looked."""

    met: float
    not_met: float
    unknown: float
    slots: tuple[float, ...] = ()  # attention over diagnoses, drugs and procedures at levels 1 to 4
    records: tuple[tuple[str, float], ...] = ()  # the resources it weighed most, with their attention


@dataclass(frozen=True, slots=True)
class PhraseSignal:
    """How near the chart's nearest phrases come to the criterion's."""

    similarity: float  # calibrated, 0 to 1
    cosines: tuple[float | None, ...] = ()  # s for each phrase of the criterion; None if none shares its class
    nearest: Evidence | None = None


@dataclass(frozen=True, slots=True)
class Threshold:
    """A bound that a criterion sets on a measurement, for drawing its trend."""

    concept: str
    number: float
    unit: str


@dataclass(frozen=True, slots=True)
class Judgment:
    """One criterion, judged. The explanation never quotes a note: quotes are in the evidence alone."""

    section: Section
    text: str
    verdict: Verdict
    basis: Basis
    explanation: str
    evidence: tuple[Evidence, ...] = ()
    for_person: bool = False  # consent, willingness, the investigator's opinion: no chart can answer it
    clears_on: date | None = None  # it rules the patient out only until this day
    thresholds: tuple[Threshold, ...] = ()
    compose: ComposeSignal | None = None
    phrase: PhraseSignal | None = None
    likely_verdict: Verdict | None = None  # of an unknown verdict: where the cited records point, without being sure
    verify: bool = (
        False  # the quote would rule the patient out, as `likely_verdict` says, but the second reader doubts it
    )
    arms: tuple[str, ...] = ()  # it is only for these; for all, if there are none
    is_aside: bool = False  # the patient comes nearer to an arm that it is not for
    chances: tuple[float, float] | None = None  # of an open criterion: the second reader's, of met and of not met

    @property
    def favourable(self) -> bool:
        return self.verdict == (Verdict.MET if self.section == Section.INCLUSION else Verdict.NOT_MET)

    @property
    def rules_out(self) -> bool:
        against = self.verdict != Verdict.UNKNOWN and not self.favourable and not self.is_aside
        return against and self.basis in (Basis.RECORD, Basis.REVIEWER)


@dataclass(frozen=True, slots=True)
class ArmFit:
    name: str
    is_open: bool  # it is not closed, and has a slot left
    fits: bool = False  # the patient lacks no part of its population, and none of its criteria rules them out today
    lacking: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Screening:
    patient: str
    study: str
    as_of: date
    outcome: Outcome
    score: float
    criteria: tuple[Judgment, ...] = ()  # in the study's order; empty if the pair was not evaluated in full
    gaps: tuple[Gap, ...] = ()
    summary: str = ""  # the reason for the outcome, in one sentence
    relevant: bool = False  # the patient has what the study is about
    reasons: tuple[str, ...] = ()  # what raised the score most
    eligible_on: date | None = None  # of `eligible_later`
    changes_on: date | None = None  # until this day the same chart, study and models give this same result
    produced_by: str = ""  # the versions of the rules, vocabulary and models, with their precision
    shown: tuple[str, ...] = ()  # the parts of the study's population that the chart shows, in the rule language
    lacking: tuple[str, ...] = ()  # those that it has no sign of, though it could have: the patient is not relevant
    arms: tuple[ArmFit, ...] = ()

    @property
    def lacks_one(self) -> bool:
        """The patient has something of the population, and lacks just one part."""
        return len(self.lacking) == 1 and bool(self.shown)
