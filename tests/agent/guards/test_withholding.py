"""Labels, Consents and the opt-out list, through the commands."""

from tests.agent.hospital import hypertensive
from tests.fhir_adapters.server.invented import concept, condition, record

ACT_CODE = "http://terminology.hl7.org/CodeSystem/v3-ActCode"


def test_a_label_of_a_restricted_family_suppresses_the_patient(screen):
    restricted = ["42CFRPart2", "OPIOIDUD", "ETHUD", "MH", "PSYTHPN", "EMOTDIS", "SPI", "SEX", "MST", "NORDSCLCD"]
    resources = []
    for code in (*restricted, "NOPAT"):
        label = {"security": [{"system": ACT_CODE, "code": code}]}
        resources += [*hypertensive(code), condition(f"{code}-x", code, "R51", "Headache", meta=label)]
    assert screen(resources) == dict.fromkeys(restricted, "suppressed") | {"NOPAT": "candidate"}


def test_an_opt_out_that_names_its_custodian_suppresses_the_patient(screen):
    custodian = {"role": {"coding": [{"code": "CST"}]}, "reference": {"reference": "Organization/ours"}}
    fields = {"status": "active", "policyRule": concept(ACT_CODE, "OPTOUT", ""), "provision": {"actor": [custodian]}}
    resources = [*hypertensive("ann"), *hypertensive("bea"), record("Consent", "c", "ann", **fields)]
    assert screen(resources) == {"ann": "suppressed", "bea": "candidate"}
