"""A refusal stands until a record that was read lifts it, and is checked afresh before anyone is listed."""

import json

import pytest

import trialsieve as api
from agent import clock
from agent.operating.scheduler import check_refusals
from agent.runs.dispatch import advance
from agent.runs.look_up import look_up
from fhir_adapters.server.cohort import Cohort
from model.errors import InputError
from tests.agent.hospital import (
    STUDY,
    WARD,
    candidates,
    hypertensive,
    linked,
    make_study,
    on_the_list,
    refusing,
    stroke,
    subjects_on,
    trialsieve,
)
from tests.fhir_adapters.server.invented import observation, opt_out, patient
from tests.mock_ehr.web import Response

pytestmark = pytest.mark.usefixtures("many_commands")

RESTRICTED = {"security": [{"code": "R"}]}


@pytest.fixture
def study_file(tmp_path):
    (path := tmp_path / "bp.yaml").write_text("id: BP\ntitle: A study of Hypertension\ninclusion: [Hypertension]\n")
    return path


def screened(source, study_file, *options, status=0):
    output = trialsieve(
        "screen", "--source", source, "--study", study_file, "--format", "jsonl", *options, status=status
    )
    return {json.loads(line)["patient"] for line in output.splitlines()}


def save(path, resources):
    path.write_text("\n".join(map(json.dumps, resources)))
    return path


def hiding(kind):
    """A server that answers a search that it no longer allows as though there were nothing."""

    def intercept(request):
        if request.path == kind:
            return Response(200, {"resourceType": "Bundle", "type": "searchset"})
        return refusing(kind, status=404)(request)

    return intercept


def test_a_lost_scope_lifts_no_refusal_and_lists_nobody_new(any_store, hospital):
    hospital.add(opt_out("no", "ann"))
    trialsieve("run")
    hospital.add(*hypertensive("eve"))
    hospital.ehr.intercept = refusing("Consent")
    assert "has Consents" in trialsieve("run", status=1)
    assert (set(candidates()), on_the_list(hospital.ehr)) == ({"bea"}, ["bea"])


def test_a_refusal_that_the_server_hides_stands_until_it_is_read_to_have_ended(hospital):
    hospital.add(opt_out("no", "ann"))
    trialsieve("run")
    hospital.ehr.intercept = hiding("Consent")
    trialsieve("run")
    assert "ann" not in candidates()
    assert "Consent/no" in trialsieve("refusal", "show", "00ann")

    hospital.ehr.intercept = lambda request: None
    hospital.add(opt_out("no", "ann") | {"status": "inactive"})
    trialsieve("run")
    assert hospital.statuses()["ann"] == "candidate"


@pytest.mark.parametrize("how", ["deleted", "vanished"])
def test_a_refusal_is_lifted_by_the_servers_word_that_it_was_deleted_or_else_by_hand(hospital, how):
    hospital.add(opt_out("no", "ann"))
    trialsieve("run")
    hospital.ehr.delete("Consent/no")
    if how == "vanished":
        hospital.ehr.records.deleted.clear()
        trialsieve("run")
        assert "ann" not in candidates()
        trialsieve("refusal", "lift", "ann")
    trialsieve("run")
    assert "ann" in candidates()


def test_a_lost_type_publishes_neither_the_restricted_nor_the_ruled_out(make_hospital):
    labs = [observation("a", "ann", day=str(clock.now().date())), observation("b", "bea") | {"meta": RESTRICTED}]
    resources = [*hypertensive("ann"), *hypertensive("bea"), *hypertensive("cal"), *labs]
    hospital = make_hospital(resources, study=make_study("Creatinine > 0.5 mg/dL"))
    trialsieve("run")
    hospital.ehr.intercept = refusing("Observation")
    assert "Stale: 1." in trialsieve("run", status=3)
    assert (set(candidates()), hospital.statuses()) == ({"cal"}, {"cal": "candidate"})


def test_a_refusal_counts_though_the_rest_of_the_chart_fails(hospital):
    hospital.add(opt_out("no", "ann"))
    hospital.ehr.intercept = refusing("Condition", status=500)
    trialsieve("run", status=1)
    assert on_the_list(hospital.ehr) == ["bea"]


def test_the_opt_out_list_is_not_lifted_by_losing_the_setting(make_hospital, tmp_path, monkeypatch):
    (path := tmp_path / "opt-outs.csv").write_text("mrn\n00ann\n")
    make_hospital(privacy={"opt_out_list": path})
    trialsieve("run")
    monkeypatch.delenv("TRIALSIEVE_PRIVACY__OPT_OUT_LIST")
    trialsieve("run")
    assert set(candidates()) == {"bea"}


@pytest.mark.parametrize("state", ["pause", "close"])
def test_refusals_deaths_and_deletions_reach_a_study_that_no_run_reads(make_hospital, tmp_path, state):
    hospital = make_hospital([*WARD, *hypertensive("eve"), *hypertensive("fay")])
    (ids := tmp_path / "ids.txt").write_text("dee\n")
    trialsieve("cohort", "add", "chest", "--patients", ids)
    hospital.add_study(make_study(id="LUNG", disease="Asthma"), cohort="chest")
    trialsieve("run")
    trialsieve("study", state, "BP")
    hospital.add(opt_out("no", "ann"), patient("bea", deceasedBoolean=True))
    hospital.ehr.delete("Patient/eve")
    trialsieve("run")
    assert (set(candidates()), on_the_list(hospital.ehr)) == ({"fay"}, ["dee", "fay"])


@pytest.mark.parametrize("by", ["run", "scheduler"])
def test_a_refusal_is_found_when_every_study_is_paused(hospital, monkeypatch, by):
    trialsieve("study", "pause", "BP")
    hospital.add(opt_out("no", "ann"))
    if by == "run":
        with pytest.raises(InputError, match="no active study"):
            trialsieve("run")
    else:
        later = clock.now().replace(year=clock.now().year + 1, day=1)
        monkeypatch.setattr(clock, "now", lambda: later)
        check_refusals(hospital.site)
        advance(hospital.site)
    assert (set(candidates()), hospital.statuses()["ann"]) == ({"bea"}, "withdrawn")


def test_a_new_study_that_reuses_charts_checks_refusals_first(make_hospital):
    hospital = make_hospital()
    trialsieve("run")
    hospital.add(opt_out("no", "dee"))
    hospital.add_study(make_study(id="LUNG", disease="Asthma"))
    assert "It took the charts" in trialsieve("run", "LUNG")
    assert (candidates("LUNG"), set(hospital.statuses())) == ({}, {"ann", "bea"})


def test_a_label_that_leaves_no_date_is_seen(make_hospital):
    hospital = make_hospital(ehr={"vendor": "hapi"})
    trialsieve("run")
    hospital.ehr.records.get("Condition/ann-c")["meta"] |= RESTRICTED  # as $meta-add does
    trialsieve("run")
    assert on_the_list(hospital.ehr) == ["bea"]


def test_a_release_publishes_nobody_who_refused_while_it_was_held(make_hospital):
    hospital = make_hospital([resource for n in range(6) for resource in hypertensive(f"p{n}")])
    trialsieve("run")
    hospital.add(*(stroke(f"p{n}") for n in range(5)), *hypertensive("eve"), *hypertensive("fay"))
    assert "Held" in trialsieve("run")
    hospital.add(opt_out("no", "eve"))
    trialsieve("release", "BP")
    assert on_the_list(hospital.ehr) == ["fay", "p5"]


@pytest.mark.parametrize("stated_by", ["the patient", "the other"])
@pytest.mark.parametrize(("type", "ground"), [("seealso", "refusal"), ("refer", "death")])
def test_a_linked_records_refusal_or_death_counts(make_hospital, type, ground, stated_by):
    fields = {"deceasedBoolean": True} if ground == "death" else {}
    if stated_by == "the patient":
        records = [linked("ann", type, "other"), patient("other", **fields)]
    else:
        records = [linked("other", type, "ann", **fields)]
    make_hospital([*WARD, *records, *([] if fields else [opt_out("no", "other")])], cohort=Cohort(ids=("ann", "bea")))
    trialsieve("run")
    assert set(candidates()) == {"bea"}


def test_a_link_to_another_server_names_nobody_here(make_hospital):
    elsewhere = [{"type": "seealso", "other": {"reference": "https://other.example/fhir/Patient/dee"}}]
    make_hospital([*WARD, patient("ann", link=elsewhere), opt_out("no", "dee")])
    trialsieve("run")
    assert "ann" in candidates()


def test_one_off_screens_and_python_honour_what_a_run_found(hospital, study_file, tmp_path):
    export = save(tmp_path / "export.ndjson", WARD)  # which holds no Consents
    assert "ann" in screened(export, study_file)
    hospital.add(opt_out("no", "ann"))
    trialsieve("run")
    hospital.ehr.intercept = hiding("Consent")
    assert screened(hospital.ehr.url, study_file) == screened(export, study_file) == {"bea", "cal"}
    assert [each.outcome for each in api.screen(hospital.ehr.url, [STUDY], patients=["ann"])] == ["suppressed"]


def test_a_refusal_in_files_outlasts_a_later_export_that_leaves_it_out(make_hospital, study_file, tmp_path):
    make_hospital()
    path, refusal = tmp_path / "export.ndjson", opt_out("no", "other")
    charts = [*hypertensive("ann"), linked("other", "seealso", "ann")]
    assert screened(save(path, [*charts, refusal]), study_file) == set()
    assert screened(save(path, charts), study_file) == set()
    assert screened(save(path, [*charts, refusal | {"status": "inactive"}]), study_file) == {"ann"}


def test_one_off_publishing_withdraws_a_refuser_whom_it_did_not_read(make_hospital, study_file, tmp_path):
    ehr = make_hospital().ehr
    screened(ehr.url, study_file, "--write-to", ehr.url)
    ehr.put(opt_out("no", "ann"))
    screened(ehr.url, study_file)
    (ids := tmp_path / "ids.txt").write_text("bea\n")
    screened(ehr.url, study_file, "--patients", ids, "--write-to", ehr.url)
    assert on_the_list(ehr) == ["bea", "cal"]
    assert {id: status for _, id, status in subjects_on(ehr)}["ann"] == "withdrawn"


def test_a_patient_read_on_request_has_their_refusals_honoured_first(make_hospital):
    hospital = make_hospital([*WARD, opt_out("no", "ann")], cohort=Cohort(ids=("dee",)))
    site, url = hospital.site, hospital.ehr.url
    assert look_up(site, url, mrn="00ann") + look_up(site, url, fhir_id="bea") == [
        hospital.patient(id).key for id in ("ann", "bea")
    ]
    assert (hospital.patient("ann").withheld, hospital.chart("ann").visits) == (True, ())
    assert hospital.chart("bea").visits
    assert look_up(site, url, mrn="42") == look_up(site, url, fhir_id="zed") == []
