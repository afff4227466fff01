"""ClinicalTrials.gov's records: API v2 JSON, the legacy XML, and fetching one by its NCT id."""

import re
import textwrap
from typing import Any

import msgspec
from defusedxml import ElementTree

from agent.studies.age_and_sex import limit_criteria
from agent.studies.limits import MAX_XML_TAGS, checked
from agent.studies.text import split_criteria
from model.errors import InputError, TrialsieveError
from model.study import Study

NCT_ID = re.compile(r"NCT\d{8}", re.IGNORECASE)
_NO_CRITERIA = re.compile(r"(?i)\W*(no eligibility criteria|none|n/?a)?\W*")
_NOT_RECRUITING = ("terminated", "withdrawn", "completed", "suspended", "active not recruiting", "no longer available")


class _Module(msgspec.Struct, rename="camel"):
    """The fields that we read, whichever module of the record holds them. The API may leave out any."""

    nct_id: str | None = None
    overall_status: str | None = None
    brief_title: str | None = None
    official_title: str | None = None
    brief_summary: str | None = None
    conditions: list[str] | None = None
    phases: list[str] | None = None
    eligibility_criteria: str | None = None
    sex: str | None = None
    gender_based: bool | None = None
    healthy_volunteers: bool | None = None
    minimum_age: str | None = None
    maximum_age: str | None = None


_MODULES = ("identification", "status", "description", "conditions", "design", "eligibility")


def from_v2(record: dict[str, Any]) -> Study:
    try:
        modules = msgspec.convert(record["protocolSection"], dict[str, dict[str, Any] | None])
        fields = {key: value for name in _MODULES for key, value in (modules.get(f"{name}Module") or {}).items()}
        return _study(msgspec.convert(fields, _Module))
    except msgspec.ValidationError as error:
        raise InputError(f"The registry record is malformed ({error}). Download it again.") from None


def from_xml(content: bytes) -> Study:
    if content.count(b"<") > MAX_XML_TAGS:
        raise InputError(f"The XML has more than {MAX_XML_TAGS:,} tags. Give one registry record a file.")
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"The XML cannot be read ({error}). Download the record again.") from None
    if root.tag != "clinical_study":
        raise InputError("The XML holds no study. Give a ClinicalTrials.gov record, whose root is <clinical_study>.")
    criteria = root.findtext("eligibility/criteria/textblock", "").replace("\r", "")
    return _study(
        _Module(
            nct_id=root.findtext("id_info/nct_id"),
            overall_status=root.findtext("overall_status"),
            brief_title=root.findtext("brief_title"),
            official_title=root.findtext("official_title"),
            brief_summary=root.findtext("brief_summary/textblock"),
            conditions=[condition.text for condition in root.findall("condition") if condition.text],
            phases=root.findtext("phase", "").replace("N/A", "").split("/"),
            eligibility_criteria=textwrap.dedent(criteria),
            sex=root.findtext("eligibility/gender"),
            gender_based=root.findtext("eligibility/gender_based") == "Yes",
            healthy_volunteers=root.findtext("eligibility/healthy_volunteers", "").startswith(("Accepts", "Yes")),
            minimum_age=root.findtext("eligibility/minimum_age"),
            maximum_age=root.findtext("eligibility/maximum_age"),
        )
    )


def fetch_study(nct_id: str, *, registry_url: str) -> Study:
    """The id is all that is sent. The registry redirects an id that was retired to its study's present one."""
    import requests

    from fhir_adapters.server.deadline import DeadlineAdapter

    url = f"{registry_url.rstrip('/')}/studies/{nct_id.upper()}"
    instead = "Try again later, or save the study's JSON from the registry and give that file."
    retry = requests.adapters.Retry(
        total=3,
        connect=1,
        backoff_factor=0.5,
        status_forcelist=(429, 500, 502, 503, 504),
        raise_on_status=False,
        retry_after_max=60,
    )
    try:
        with requests.Session() as session:
            session.mount(registry_url, DeadlineAdapter(max_retries=retry))
            response = session.get(url, headers={"Accept": "application/json"}, timeout=(10, 30))
        if response.status_code in (400, 404):
            raise InputError(f"The registry has no study {nct_id}. Check the id.")
        if not response.ok:
            raise TrialsieveError(f"The registry at {registry_url} answered {response.status_code}. {instead}")
        record = response.json()
    except requests.JSONDecodeError:
        record = None
    except requests.RequestException as error:
        raise TrialsieveError(
            f"Cannot reach the registry at {registry_url} ({type(error).__name__}). {instead}"
        ) from None
    if not isinstance(record, dict) or "protocolSection" not in record:
        raise TrialsieveError(f"The answer from {registry_url} is not a study. Check the registry_url setting.")
    return from_v2(record)


def _study(record: _Module) -> Study:
    if not record.nct_id:
        raise InputError("The registry record has no NCT id. Download it again, with all its fields.")
    text = record.eligibility_criteria or ""
    # A study that goes by gender identity cannot be limited by a chart's administrative sex.
    sex = "" if record.gender_based else record.sex or ""
    limits = limit_criteria(min_age=record.minimum_age or "", max_age=record.maximum_age or "", sex=sex)
    phases = [phase for phase in record.phases or () if phase not in ("", "NA")]
    status = " ".join(re.findall("[a-z]+", (record.overall_status or "").lower()))
    return checked(
        Study(
            id=record.nct_id.strip(),
            title=" ".join((record.brief_title or record.official_title or "").split()),
            criteria=(() if _NO_CRITERIA.fullmatch(text[:100]) and len(text) < 100 else split_criteria(text)) + limits,
            conditions=tuple(record.conditions or ()),
            summary=" ".join((record.brief_summary or "").replace("\\", "").split()),
            phase="/".join(re.sub(r"E(\d)", r"E \1", phase).replace("_", " ").title() for phase in phases),
            healthy_volunteers=bool(record.healthy_volunteers),
            registry_status=status if status in _NOT_RECRUITING else "",
        )
    )
