"""Labels, Consents and the opt-out list, through the commands."""

from fhir_adapters.server.cohort import Cohort
from tests.agent.hospital import hypertensive, trialsieve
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


def test_required_consents_fail_on_a_server_that_cannot_hold_an_opt_out(make_hospital, monkeypatch):
    hospital = make_hospital(mode="oracle", cohort=Cohort(ids=("ann",)), ehr={"vendor": "oracle"})
    assert "cannot hold a research opt-out" in trialsieve("doctor", "--patient", "ann")
    monkeypatch.setenv("TRIALSIEVE_PRIVACY__CONSENT", "required")
    assert "cannot hold a research opt-out" in trialsieve("doctor", "--patient", "ann", status=1)
    assert "cannot hold a research opt-out" in trialsieve("run", status=1)
    assert not hospital.listed()


def test_oracle_is_asked_for_changes_only_in_the_ways_that_it_takes(make_hospital):
    ehr = make_hospital(mode="oracle", cohort=Cohort(ids=("ann",)), ehr={"vendor": "oracle"}).ehr
    trialsieve("run")
    trialsieve("run")
    dated = {each.path: each.param("_lastUpdated")[:2] for each in ehr.requests if "_lastUpdated" in each.query}
    assert dated["MedicationRequest"] == "ge"
    assert not {"Consent", "MedicationAdministration"} & set(dated)


def test_doctor_and_each_run_count_the_entries_that_matched_nobody(make_hospital, tmp_path):
    rows = ["ID,Name,Medical Record #,Date", "1,Ann,004001 (per phone call),2024-01-05", "2,Cy,004003,", "3,Di,4009,"]
    (path := tmp_path / "opt-outs.csv").write_text("\n".join(rows), encoding="utf-16")
    people = [each for id in ("1", "4001", "4003") for each in hypertensive(id)]
    hospital = make_hospital(people, cohort=Cohort(ids=("1", "4001")), privacy={"opt_out_list": path})
    assert "2 of the opt-out list's 3 entries matched nobody whose chart has been read: line 3, line 4" in trialsieve(
        "run"
    )
    assert hospital.listed() == {"1"}
    said = trialsieve("doctor", "--patient", "1")
    assert "1 of the opt-out list's 3 entries matched nobody in the EHR: line 4." in said
    assert "4009" not in said


def test_a_screen_counts_them_too_also_when_it_reuses_its_charts(screen, monkeypatch, tmp_path):
    (path := tmp_path / "opt-outs.txt").write_text("Asked by phone\n00ann\n00zed\n")
    monkeypatch.setenv("TRIALSIEVE_PRIVACY__OPT_OUT_LIST", str(path))
    for source in ([*hypertensive("ann"), *hypertensive("bea")], str(tmp_path / "charts.ndjson")):
        assert screen(source) == {"ann": "suppressed", "bea": "candidate"}
        assert "1 of the opt-out list's 2 entries matched nobody whose chart has been read: line 3." in screen.warnings
        assert "taken for a title or a note: line 1." in screen.warnings
