"""Who may not be screened: research opt-outs, and records that carry a restricting security label."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr

from fhir_adapters.resources.consent import refuses_research
from fhir_adapters.resources.labels import USUAL_LABELS, has_label, labels_of
from fhir_adapters.resources.problems import Unreadable
from fhir_adapters.resources.references import Json, objects_in
from model.errors import TrialsieveError

OPTED_OUT = "On the site's research opt-out list"
_GROUPED = re.compile(r"([a-z]{0,4})([\d\s,.\u2010-\u2015-]+)")


class OptOutsUnreadable(TrialsieveError):
    """A configured source of opt-outs could not be read, so nobody may be newly listed."""


class PrivacySettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # "required" stops the run if Consents cannot be read; "if_offered" goes on where a source has none to give.
    consent: Literal["if_offered", "required", "ignore"] = "if_offered"
    opt_out_list: Path | None = None  # a table of FHIR ids or MRNs
    # Each is a code of any system, or "system|code", and stands for its family.
    restricted_labels: tuple[str, ...] = USUAL_LABELS
    # One restricted record suppresses the patient, or is omitted and leaves a gap.
    restricted_record: Literal["suppress", "omit"] = "suppress"

    _listed: frozenset[str] | None = PrivateAttr(default=None)
    _as_of: date | None = PrivateAttr(default=None)

    def for_run(self, *, listed: Iterable[str] = (), as_of: date | None = None) -> Self:
        """These settings with the ids and MRNs read from `opt_out_list`, and the date that the run screens for."""
        run = self.model_copy()
        run._listed, run._as_of = frozenset(map(comparable, listed)) - {""}, as_of
        return run

    def lists(self, identifiers: Iterable[str]) -> bool:
        if self._listed is None and self.opt_out_list:
            raise OptOutsUnreadable("The opt-out list was not read. Pass its entries to PrivacySettings.for_run.")
        return bool(self._listed and self._listed.intersection(map(comparable, identifiers)))

    @property
    def entries(self) -> frozenset[str]:
        """The opt-out list's ids and MRNs, each in its `comparable` form."""
        return self._listed or frozenset()

    @property
    def consent_days(self) -> set[date]:
        """A refusal counts if it is in force today, or on the date that is screened for."""
        return {date.today(), self._as_of or date.today()}

    @property
    def in_force(self) -> str:
        """All that decides who is withheld, to compare with an earlier run's. It holds the listed ids."""
        return repr((self.model_dump_json(), sorted(self._listed or ()), sorted(self.consent_days)))


DEFAULT_PRIVACY = PrivacySettings()


def reason_to_withhold(ids: Collection[str], resources: Mapping[str, Json], privacy: PrivacySettings) -> str:
    """Why the person with these ids may not be screened, or "". It never says which label a record has."""
    patients = [resource for key, resource in resources.items() if key.startswith("Patient/")]
    identifiers = [str(each.get("value", "")) for patient in patients for each in objects_in(patient.get("identifier"))]
    if privacy.lists([*ids, *identifiers]):
        return OPTED_OUT
    if privacy.consent != "ignore":
        consents = [resource for key, resource in resources.items() if key.startswith("Consent/")]
        try:
            if any(refuses_research(consent, privacy.consent_days) for consent in consents):
                return "Opted out of research"
        except Unreadable:
            return "A Consent that may be an opt-out could not be read"
    guarded = resources.values() if privacy.restricted_record == "suppress" else patients
    return "The chart is restricted" if any(is_restricted(resource, privacy) for resource in guarded) else ""


def is_restricted(resource: Json, privacy: PrivacySettings) -> bool:
    return has_label(resource, privacy.restricted_labels)


def is_incomplete(resource: Json) -> bool:
    """Servers put SUBSETTED among the tags, and REDACTED among the security labels."""
    return any(label.get("code") in ("SUBSETTED", "REDACTED") for label in labels_of(resource, "security", "tag"))


def comparable(identifier: str) -> str:
    """Spreadsheets drop an MRN's leading zeros and people group its digits. An opt-out must match all the same."""
    identifier = unicodedata.normalize("NFKC", identifier).strip().removeprefix("Patient/").casefold()
    if number := _GROUPED.fullmatch(identifier):
        return (number[1] + re.sub(r"\D", "", number[2])).lstrip("0")
    return identifier.lstrip("0")
