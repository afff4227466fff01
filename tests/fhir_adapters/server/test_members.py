import json
from dataclasses import asdict
from datetime import date

import pytest

from fhir_adapters.files import FileSource
from fhir_adapters.server.cohort import Cohort
from fhir_adapters.source import patients_in
from model.errors import InputError, TrialsieveError
from tests.fhir_adapters.server.answers import asked, at, page
from tests.fhir_adapters.server.invented import appointment, encounter, group, link, patient
from tests.mock_ehr import MRN_SYSTEM, Response

TODAY = date(2025, 8, 1)
HOSPITAL = [
    *map(patient, "abcd"),
    patient("old", link=[{"type": "replaced-by", "other": link("Patient/a")}]),
    group("all", "abcd"),
    encounter("1", "a", "2025-07-01"),
    encounter("2", "b", "2024-01-01", status="in-progress", setting="IMP"),
    encounter("3", "c", "2023-01-01", end="2023-01-09", setting="IMP"),
    encounter("4", "c", "2025-07-01", status="cancelled"),
    encounter("5", "d", "2025-09-01"),
    appointment("1", "a", "2025-08-01T08:00:00-05:00"),
    appointment("2", "b", "2025-08-08T22:00:00-08:00"),
    appointment("3", "c", "2025-08-02T09:00:00Z", "cancelled"),
    appointment("4", "d", "2025-08-09T09:00:00Z"),
]
COHORTS = [
    (Cohort(), "abcd"),
    (Cohort(ids=("c", "a", "c")), "ca"),
    (Cohort(mrns=("00b", "00old", "00a")), "ba"),
    (Cohort(mrns=("00d",)), "d"),
    (Cohort(appointment_days=7), "ab"),
    (Cohort(appointment_days=0), "a"),
    (Cohort(seen_months=6), "ab"),
    (Cohort(seen_months=36), "abc"),
    (Cohort(admitted=True), "b"),
    (Cohort(ids=("a", "c"), seen_months=6), "a"),
]


@pytest.fixture
def members(source_of):
    return lambda ehr, cohort, **settings: source_of(ehr, **settings).resolve(cohort, TODAY)


@pytest.mark.parametrize(("cohort", "ids"), COHORTS, ids=str)
@pytest.mark.parametrize("way", ["open", "ignoring filters", "oracle"])
def test_a_cohort_on_a_server(start, members, way, cohort, ids):
    ehr = start(HOSPITAL, mode="oracle" if way == "oracle" else "open")
    if way == "ignoring filters":
        ehr.intercept = lambda request: page(*ehr.all(request.path))
    settings = {"group": "all"} if way == "oracle" else {}
    assert "".join(members(ehr, cohort, **settings).ids) == ids


@pytest.mark.parametrize(("cohort", "ids"), COHORTS, ids=str)
def test_a_cohort_in_files(tmp_path, opened, cohort, ids):
    (tmp_path / "all.ndjson").write_text("\n".join(map(json.dumps, HOSPITAL)))
    assert "".join(patients_in(opened(FileSource(tmp_path / "all.ndjson")), cohort, TODAY).ids) == ids


def test_unknown_and_shared_mrns_are_counted_not_named(start, members):
    twin = patient("twin", identifier=patient("a")["identifier"])
    found = members(start([*HOSPITAL, twin]), Cohort(mrns=("00a", "00b", "0077")))
    assert found.ids == ("b",)
    assert [warning.partition(".")[0] for warning in found.warnings] == [
        "1 of 3 MRNs match no patient",
        "1 of 3 MRNs match several patients, and are left out",
    ]


def test_an_mrn_stays_one_value_in_the_query(start, members):
    ehr = start()
    members(ehr, Cohort(mrns=("1,2|3&x",)))
    assert asked(ehr, "Patient")[0].param("identifier") == r"1\,2\|3&x"


def test_a_groups_past_members_are_left_out(start, members):
    listed = group("g", "abc")
    listed["member"][0]["inactive"] = True
    listed["member"][1]["period"] = {"end": "2025-07"}
    listed["member"].append({"entity": link("Group/inner")})
    found = members(start([listed]), Cohort(group="Group/g"))
    assert (found.ids, len(found.warnings)) == (("c",), 1)


@pytest.mark.parametrize("cohort", [Cohort(), Cohort(appointment_days=7)], ids=str)
def test_a_server_that_cannot_list_says_what_to_do(start, members, cohort):
    with pytest.raises(TrialsieveError, match=r"refused to list.*ehr\.group"):
        members(start(HOSPITAL, mode="oracle"), cohort)


def test_a_list_that_is_cut_short_is_an_error(start, members):
    ehr = start()
    ehr.intercept = at("Patient", page(patient("a"), total=2))
    with pytest.raises(TrialsieveError, match="1 of 2"):
        members(ehr, Cohort())


@pytest.mark.parametrize("answer", [Response(403), Response(500), page(total=1)])
def test_a_patient_whose_visits_cannot_be_read_stays_in(start, members, answer):
    ehr = start(HOSPITAL)
    ehr.intercept = at("Encounter", answer)
    found = members(ehr, Cohort(ids=("d",), admitted=True), attempts=1)
    assert (found.ids, len(found.warnings)) == (("d",), 1)


@pytest.mark.parametrize("fields", [{"ids": ["a"], "group": "g"}, {"appointment_days": -1}, {"seen_months": 0}])
def test_a_cohort_that_makes_no_sense_is_refused(fields):
    with pytest.raises(InputError):
        Cohort(**fields)


def test_a_cohort_survives_json_and_shows_no_mrn():
    cohort = Cohort(mrns=("0012", "0034"), seen_months=1)
    assert Cohort(**json.loads(json.dumps(asdict(cohort)))) == cohort
    assert str(cohort) == "2 listed MRNs, seen within 1 month" and "0012" not in repr(cohort)


@pytest.mark.parametrize(("system", "ids"), [(MRN_SYSTEM, ("d",)), ("urn:other", ())])
def test_an_mrn_counts_only_in_the_sites_system(start, members, tmp_path, system, ids):
    (tmp_path / "all.ndjson").write_text("\n".join(map(json.dumps, HOSPITAL)))
    cohort = Cohort(mrns=("00d",))
    with FileSource(tmp_path / "all.ndjson") as files:
        assert patients_in(files, cohort, TODAY, mrn_system=system).ids == ids
    assert members(start(HOSPITAL), cohort, mrn_system=system).ids == ids
