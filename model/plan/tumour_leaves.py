"""What a criterion can ask of a tumour's history, and the words in which each is printed and read back.

Each is about the cancers that are named beside it, or else about the study's disease.
"""

import re
from dataclasses import dataclass

from model.chart import Kind, Quantity
from model.plan.tree import Special
from model.reading.tumours.genes import GENES
from model.reading.tumours.history import Alteration, Categories, Scale, State, Variant
from model.reading.tumours.staging import categories_in, groups_in, stage_in_words
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class Staged(Special):
    """ "Stage IIIB or IV", "pathologic T3 to T4"."""

    scale: Scale
    values: tuple[Categories, ...]
    basis: str = ""
    at_diagnosis: bool = False

    def in_words(self) -> str:
        return stage_in_words(self.scale, self.values, self.basis) + " at diagnosis" * self.at_diagnosis

    @property
    def defines_population(self) -> bool:
        return True


@dataclass(frozen=True, slots=True)
class Extent(Special):
    """ "Metastatic disease", "recurrent disease"."""

    state: State

    def in_words(self) -> str:
        return f"{self.state} disease"

    @property
    def defines_population(self) -> bool:
        return self.state not in (
            State.MEASURABLE,
            State.EVALUABLE,
            State.PROGRESSIVE,
            State.CONTROLLED,
            State.NO_EVIDENT,
        )


@dataclass(frozen=True, slots=True)
class Marked(Special):
    """ "EGFR exon 20 insertion", "HER2 positive", "PD-L1 at least 50 %". A negative one is NOT this."""

    variant: Variant
    level: Quantity | None = None  # its comparator is ">=" or ">"
    actionable: bool = False  # only an alteration for which there is a drug

    def in_words(self) -> str:
        if level := self.level:
            side = "above" if level.comparator == ">" else "at least"
            return f"{self.variant.name} {side} {level.number:g} {level.unit}"
        return "actionable " * self.actionable + str(self.variant)

    @property
    def defines_population(self) -> bool:
        return True


@dataclass(frozen=True, slots=True)
class Lines(Special):
    """ "At most 2 lines of chemotherapy for advanced disease". The line that is being given now counts."""

    least: int = 0
    most: int | None = None
    drug: Concept | None = None  # only lines that hold it count
    advanced: bool = False  # adjuvant and neoadjuvant treatment does not count

    def in_words(self) -> str:
        if self.most is None or self.most == self.least > 0:
            count = f"{'exactly' if self.most else 'at least'} {self.least}"
        else:
            count = f"{self.least} to {self.most}" if self.least else f"at most {self.most}" if self.most else "no"
        lines = "line" if count in ("at least 1", "at most 1", "exactly 1", "no") else "lines"
        return (
            f"{count} {lines} of {self.drug.name if self.drug else 'therapy'}" + " for advanced disease" * self.advanced
        )


@dataclass(frozen=True, slots=True)
class Progressed(Special):
    """ "Progression on or after osimertinib"."""

    treatment: Concept | None = None  # None is any systemic therapy
    during: bool = False  # while it was being given: "refractory to"
    or_intolerant: bool = False

    def in_words(self) -> str:
        link = "on" if self.during else "on or after"
        name = self.treatment.name if self.treatment else "therapy"
        return f"progression{' or intolerance' * self.or_intolerant} {link} {name}"


@dataclass(frozen=True, slots=True)
class Untreated(Special):
    """ "Locally untreated brain metastases": no surgery or radiation was given for them."""

    site: Concept
    or_active: bool = False  # also those that were treated and still grow or cause symptoms

    def in_words(self) -> str:
        return f"locally untreated {'or active ' * self.or_active}{self.site.name}"


TumourLeaf = Staged | Extent | Marked | Lines | Progressed | Untreated

_LINES = re.compile(
    r"(?:no|exactly (?P<exact>\d+)|at least (?P<least>\d+)|at most (?P<most>\d+)|(?P<low>\d+) to "
    r"(?P<high>\d+)) lines? of (?P<drug>.+?)"
    r"(?P<advanced> for advanced disease)?"
)
_PROGRESSED = re.compile(r"progression(?P<intolerant> or intolerance)? on(?P<after> or after)? (?P<drug>.+)")
_UNTREATED = re.compile(r"locally untreated (or active )?(.+)")
_GENE = "|".join(map(re.escape, GENES))
_LEVEL = re.compile(rf"({_GENE}) (above|at least) (\d+(?:\.\d+)?) ?(%|CPS|IHC|mut/Mb)")
_VARIANT = re.compile(
    rf"(?P<actionable>actionable )?(?:(?P<origin>germline|somatic) )?(?P<name>{_GENE})(?: exon (?P<exon>\d+))?"
    rf"(?: (?P<change>\S*[\dA-Z]\S*))? (?P<kind>{'|'.join(Alteration)})"
)


def read_tumour_leaf(text: str, vocabulary: Vocabulary) -> TumourLeaf | None:
    """The leaf that prints as these words."""
    if text.removesuffix(" disease") in set(State) and text.endswith(" disease"):
        return Extent(State(text.removesuffix(" disease")))
    if (found := _UNTREATED.fullmatch(text)) and (site := vocabulary.get(f"diagnosis:{found[2]}")):
        return Untreated(site, bool(found[1]))
    if found := _LEVEL.fullmatch(text):
        level = Quantity(float(found[3]), found[4], ">" if found[2] == "above" else ">=")
        return Marked(Variant(found[1], Alteration.STATUS), level)
    if (found := _VARIANT.fullmatch(text)) and (found["kind"] != Alteration.LOW or text == "HER2 low"):
        gene, kind = GENES[found["name"]], Alteration(found["kind"])
        kind = Alteration.ANY if kind == Alteration.STATUS and not gene.is_status else kind
        exon = int(found["exon"]) if found["exon"] else gene.exon_of(found["change"] or "")
        variant = Variant(gene.name, kind, exon, found["change"] or "", found["origin"] or "")
        return Marked(variant, actionable=bool(found["actionable"]))
    if found := _LINES.fullmatch(text) or _PROGRESSED.fullmatch(text):
        named = (each for each in vocabulary.named(found["drug"]) if each.kind in (Kind.DRUG, Kind.PROCEDURE))
        drug = min(named, key=lambda each: (each.name != found["drug"], each.kind != Kind.DRUG), default=None)
        if not drug and found["drug"] != "therapy":
            return None
        if found.re is _PROGRESSED:
            return Progressed(drug, not found["after"], bool(found["intolerant"]))
        most = found["most"] or found["high"] or found["exact"] or ("" if found["least"] else "0")
        return Lines(
            int(found["least"] or found["low"] or found["exact"] or 0),
            int(most) if most else None,
            drug,
            bool(found["advanced"]),
        )
    words = text.removesuffix(" at diagnosis")
    for staging in (*groups_in(words), *categories_in(words, alone=True)):
        lead = words[: staging.span.start].strip()
        if staging.values and staging.span.end == len(words) and lead in ("", staging.basis):
            return Staged(staging.scale, staging.values, staging.basis, words != text)
    return None
