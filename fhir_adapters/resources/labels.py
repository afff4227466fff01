"""Security labels, and which of them belong together in HL7's v3-ActCode and v3-Confidentiality."""

from collections.abc import Iterable
from functools import cache

from fhir_adapters.resources.references import Json, objects_in

# SPI, "specially protected", is the parent of the first two families, so a record with that label may be in either.
_SUBSTANCE_USE = "SPI ETH SUD ETHUD OPIOIDUD 42CFRPart2 42CFRPart2CD Title38Section7332"
_MENTAL_HEALTH = "SPI BH MH PSY PSYTHPN COGN DVD EMOTDIS HIPAAPsyNotes"
_RESTRICTED = "R V Restricted VeryRestricted RestrictedConfidentiality"
_FAMILIES = {
    "R": _RESTRICTED,
    "V": "VeryRestricted",
    "SPI": f"{_SUBSTANCE_USE} {_MENTAL_HEALTH}",
    "ETH": _SUBSTANCE_USE,
    "SUD": _SUBSTANCE_USE,
    "BH": _MENTAL_HEALTH,
    "MH": _MENTAL_HEALTH,
    "PSY": _MENTAL_HEALTH,
    "HIV": "Title38Section7332",
    "SDV": "MST VIO",
    "SEX": "PREGNANT",
    "GDIS": "SCA SICKLE Title38Section7332",
    "PRS": "HIPAASelfPay",
    "VIP": "CEL NOVIP",
    "NORDSCLCD": "NORDSCLCDS NORDSCLW NODSCLCD NODSCLCDS NOAUTH NOREUSE",
}
USUAL_LABELS = (
    *("R", "V", "ETH", "SUD", "PSY", "BH", "HIV", "STD", "SDV", "SEX", "GDIS"),
    *("ADOL", "PRS", "PHY", "TBOO", "VIP", "NORDSCLCD"),
)


def has_label(resource: Json, wanted: tuple[str, ...]) -> bool:
    """Each of `wanted` is "code" or "system|code", and stands for its family."""
    found = labels_of(resource, "security")
    return bool(found) and not _with_families(wanted).isdisjoint(name for each in found for name in _names(each))


@cache
def _with_families(labels: tuple[str, ...]) -> frozenset[str]:
    return frozenset(
        _plain(system + bar + member)
        for system, bar, code in (label.rpartition("|") for label in labels)
        for member in (code, *_FAMILIES.get(code.strip().upper(), "").split())
    )


def _names(label: Json) -> Iterable[str]:
    code = label.get("code") or label.get("display") or label.get("text")
    return _plain(f"{code}"), _plain(f"{label.get('system')}|{code}")


def _plain(label: str) -> str:
    return "".join(label.split()).casefold()


def labels_of(resource: Json, *fields: str) -> list[Json]:
    """Types are not checked, so that a malformed record still restricts."""
    labels: list[Json] = []
    if isinstance(meta := resource.get("meta"), dict):
        for field in fields:
            if field in meta:
                labels += objects_in(meta[field])
    if "securityLabel" in resource:
        for label in objects_in(resource["securityLabel"]):
            labels += objects_in(label.get("coding")) or [label]
    return labels
