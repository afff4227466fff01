"""A patient is a person: through merges, moves and erasure."""

import json

import pytest
from sqlalchemy import select

from agent.store.tables.results import StaffStatus
from agent.store.tables.staff import ActivityRow
from agent.store.views import visible
from fhir_adapters.server.cohort import Cohort
from model.errors import InputError
from tests.agent.hospital import (
    WARD,
    candidates,
    hypertensive,
    linked,
    on_the_list,
    refusing,
    stroke,
    subjects_on,
    trialsieve,
)
from tests.fhir_adapters.server.invented import group, opt_out, patient
from tests.mock_ehr import MRN_SYSTEM, MockEhr
from tests.mock_ehr.web import Response, outcome

pytestmark = pytest.mark.usefixtures("many_commands")

MERGES = {
    "both say so": [linked("ann", "replaced-by", "new"), linked("new", "replaces", "ann")],
    "the retired says so": [linked("ann", "replaced-by", "new"), patient("new")],
    "the survivor says so": [linked("new", "replaces", "ann")],
}
INTO_BEA = [linked("ann", "replaced-by", "bea"), linked("bea", "replaces", "ann")]


def log(hospital):
    """The rows that the screening log is made from."""
    with hospital.site.store.reading() as session:
        return {
            row.fhir_id: (row.mrn, decision and decision.status) for _, row, decision in session.execute(visible("BP"))
        }


def comments(hospital, id):
    with hospital.site.store.reading() as session:
        return session.scalars(select(ActivityRow.text).filter_by(patient_key=hospital.patient(id).key)).all()


def traces(home, *marks):
    return [mark for mark in marks if any(mark.encode() in path.read_bytes() for path in home.glob("store.*"))]


@pytest.mark.parametrize("merge", MERGES)
def test_a_patient_who_declined_is_no_fresh_candidate_after_a_merge(hospital, merge):
    hospital.set_status("ann", StaffStatus.DECLINED)
    trialsieve("run")
    hospital.add(*MERGES[merge])
    trialsieve("run")
    assert candidates() == {"new": "declined", "bea": None}
    assert hospital.statuses() == {"new": "not-registered", "bea": "candidate"}


def test_a_refusal_on_the_retired_record_holds_where_only_the_store_still_knows_that_record(make_hospital):
    hospital = make_hospital([*WARD, opt_out("no", "ann"), group("g", ["ann"])], mode="epic", cohort=Cohort(group="g"))
    trialsieve("run")
    hospital.add(*hypertensive("new"), linked("ann", "replaced-by", "new"), group("g", ["new"]))
    trialsieve("run")
    assert candidates() == {}


@pytest.mark.parametrize("cohort", [Cohort(ids=("cal", "new")), Cohort(mrns=("00cal",))], ids=str)
def test_a_first_reading_joins_records_of_which_only_the_retired_one_says_so(make_hospital, cohort):
    resources = [*WARD, *hypertensive("new"), linked("cal", "replaced-by", "new")]  # cal's record has the stroke
    make_hospital(resources, mode="epic", cohort=cohort)
    trialsieve("run")
    assert (candidates(), "RULES OUT" in trialsieve("explain", "new", "BP")) == ({}, True)


def test_two_listed_records_become_one_patient_and_two_again(any_store, hospital):
    hospital.set_status("ann", StaffStatus.ENROLLED)
    hospital.set_status("bea", StaffStatus.SCREENING)
    with any_store.writing() as session:
        session.add(
            ActivityRow(study_id="BP", patient_key=hospital.patient("ann").key, author="kim", change="", text="Hi")
        )
    trialsieve("run")
    hospital.add(*INTO_BEA)
    trialsieve("run")
    assert (candidates(), on_the_list(hospital.ehr), comments(hospital, "bea")) == (
        {"bea": "enrolled"},
        ["bea"],
        ["Hi"],
    )
    assert sorted(status for *_, status in subjects_on(hospital.ehr)) == ["on-study", "withdrawn"]
    assert "whose status was screening" in hospital.decision("bea").flag

    hospital.add(patient("ann"), patient("bea"))
    trialsieve("run")
    assert candidates() == {"ann": "enrolled", "bea": "screening"}
    assert hospital.statuses() == {"ann": "on-study", "bea": "screening"}
    assert (comments(hospital, "ann"), comments(hospital, "bea")) == (["Hi"], [])


def test_an_undone_merge_takes_the_refusal_back_to_whom_it_belongs(hospital):
    hospital.add(*INTO_BEA, opt_out("no", "ann"))
    trialsieve("run")
    assert candidates() == {}
    hospital.add(patient("ann"), patient("bea"))
    trialsieve("run")
    assert (set(candidates()), on_the_list(hospital.ehr)) == ({"bea"}, ["bea"])


def test_a_one_off_screen_keeps_one_subject_through_a_merge(make_hospital, tmp_path):
    ehr = make_hospital(hypertensive("ann")).ehr
    (study := tmp_path / "bp.yaml").write_text("id: BP\ntitle: T\ninclusion: [Hypertension]\n")
    for changes in ([], [*MERGES["the retired says so"], hypertensive("new")[2]], []):
        for resource in changes:
            ehr.put(resource)
        trialsieve("screen", "--source", ehr.url, "--study", study, "--write-to", ehr.url)
    assert subjects_on(ehr) == [("T", "new", "candidate")]


@pytest.mark.parametrize("name", ["ann", "00ann", "bea"])
def test_forget_reaches_every_record_of_the_person(hospital, home, name):
    hospital.add(*INTO_BEA)
    trialsieve("run")
    assert "Patient/ann and Patient/bea" in trialsieve("forget", name)
    assert traces(home, "00ann", "00bea") == []
    assert (candidates(), on_the_list(hospital.ehr)) == ({}, [])


def test_forget_refuses_what_is_one_patients_id_and_anothers_mrn(make_hospital):
    make_hospital([*hypertensive("1001"), *hypertensive("bea", identifier=[{"system": MRN_SYSTEM, "value": "1001"}])])
    trialsieve("run")
    with pytest.raises(InputError, match=r"more than one patient.*Patient/1001.*Patient/bea"):
        trialsieve("forget", "1001")
    assert "Patient/1001" in trialsieve("forget", "Patient/1001", "--dry-run")
    assert set(candidates()) == {"1001", "bea"}
    assert "MRN 1001, Patient/bea" in trialsieve("forget", "1001", "--mrn")
    assert set(candidates()) == {"1001"}


@pytest.mark.parametrize("run_between", [False, True])
def test_an_opt_out_and_a_forget_leave_nothing_in_either_order(make_hospital, home, tmp_path, run_between):
    (path := tmp_path / "opt-outs.csv").write_text("mrn\n123\n")
    numbered = hypertensive("zq", identifier=[{"system": MRN_SYSTEM, "value": "7654321"}], name=[{"family": "Zqname"}])
    hospital = make_hospital([*WARD, *numbered], privacy={"opt_out_list": path})
    trialsieve("run")
    path.write_text("mrn\n7654321\n")
    if run_between:
        trialsieve("run")
    trialsieve("forget", "7654321")
    (subject,) = hospital.ehr.records.find("ResearchSubject", {"patient": ["zq"]})
    assert subject["status"] == "withdrawn"
    assert "ypertension" not in json.dumps(subject)
    trialsieve("run")
    assert (traces(home, "7654321", "Zqname"), on_the_list(hospital.ehr)) == ([], ["ann", "bea"])


def test_a_refusal_outlasts_a_forget(hospital):
    hospital.add(opt_out("no", "ann"))
    trialsieve("run")
    trialsieve("forget", "ann")
    hospital.ehr.intercept = lambda r: Response(200, {"resourceType": "Bundle"}) if r.path == "Consent" else None
    trialsieve("run")
    assert "ann" not in candidates()


def test_a_forget_while_the_write_server_is_down_says_so_and_is_finished_later(hospital, tmp_path):
    (ids := tmp_path / "ids.txt").write_text("ann\nbea\n")
    trialsieve("cohort", "update", "all", "--patients", ids)
    hospital.ehr.intercept = lambda request: Response(503, outcome("transient"))
    trialsieve("forget", "ann", status=1)
    hospital.ehr.intercept = lambda request: None
    trialsieve("run")
    assert hospital.statuses() == {"ann": "withdrawn", "bea": "candidate"}


@pytest.mark.parametrize("is_same", [True, False])
def test_a_new_address_is_the_same_source_only_if_it_has_the_same_patients(make_hospital, is_same):
    others = [each | {"birthDate": "1971-01-01"} if each["resourceType"] == "Patient" else each for each in WARD]
    with MockEhr() as sidecar, MockEhr(WARD if is_same else others) as moved:
        hospital = make_hospital(write={"url": sidecar.url})
        trialsieve("run")
        hospital.set_status("ann", StaffStatus.DECLINED)
        assert ("same source" in trialsieve("cohort", "update", "all", "--source", moved.url)) == is_same
        trialsieve("run")
        assert candidates() == {"ann": "declined" if is_same else None, "bea": None}
        assert (len(sidecar.all("ResearchSubject")), on_the_list(sidecar)) == (2 if is_same else 4, ["ann", "bea"])


def test_an_address_that_cannot_be_compared_needs_the_operators_word(hospital):
    with MockEhr(WARD) as moved:
        moved.intercept = refusing("Patient")
        with pytest.raises(InputError, match="--same-source"):
            trialsieve("cohort", "update", "all", "--source", moved.url)
        assert "same source" in trialsieve("cohort", "update", "all", "--source", moved.url, "--same-source")


def test_an_update_changes_only_what_it_names(make_hospital):
    make_hospital(cohort=Cohort(ids=("ann",)))
    assert "1 listed ids, seen within 6 months." in trialsieve("cohort", "update", "all", "--seen-within", 6)
    assert "everyone, seen within 6 months." in trialsieve("cohort", "update", "all", "--everyone")
    assert "everyone." in trialsieve("cohort", "update", "all", "--seen-within", 0)


def test_no_chart_is_kept_of_the_dead_or_of_those_in_no_cohort_and_the_enrolled_stay_in_the_log(hospital, tmp_path):
    hospital.set_status("ann", StaffStatus.ENROLLED)
    hospital.add(patient("ann", deceasedDateTime="2025-07-01"), patient("bea", deceasedBoolean=True))
    (ids := tmp_path / "ids.txt").write_text("ann\nbea\ncal\n")
    trialsieve("cohort", "update", "all", "--patients", ids)
    trialsieve("run")
    assert (hospital.chart("ann").visits, hospital.chart("bea").visits, hospital.chart("dee")) == ((), (), None)
    assert (hospital.patient("bea").mrn, hospital.patient("dee").mrn) == ("", "")
    assert log(hospital) == {"ann": ("00ann", "enrolled"), "cal": ("00cal", None)}
    assert hospital.statuses() == {"ann": "on-study", "bea": "withdrawn"}


def test_a_subject_off_the_list_says_nothing_of_why(hospital):
    hospital.add(stroke("ann"), opt_out("no", "bea"))
    trialsieve("run")
    written = json.dumps(hospital.ehr.all("ResearchSubject")).lower()
    assert hospital.statuses() == {"ann": "ineligible", "bea": "withdrawn"}
    assert not any(word in written for word in ("stroke", "hypertension", "condition", "opted", "summary"))
