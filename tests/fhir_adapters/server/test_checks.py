import pytest

from fhir_adapters.server.checks import Health, check_ehr
from tests.fhir_adapters.server.answers import at, page
from tests.fhir_adapters.server.invented import condition, whole_chart
from tests.mock_ehr import MRN_SYSTEM, Response, outcome


@pytest.fixture
def ehr(start):
    return start(whole_chart("marker"), mode="epic")


@pytest.fixture
def problems(source_of):
    """The lines that are not ok. None may name the patient."""

    def run(ehr, **whom):
        checks = list(check_ehr(source_of(ehr, attempts=1), **whom))
        assert "marker" not in str(checks)
        return {check.name: (check.health, check.detail) for check in checks if check.health is not Health.OK}

    return run


@pytest.mark.parametrize(
    ("mode", "whom"), [("open", {}), ("epic", {"patient_id": "marker"}), ("oracle", {"mrn": "00marker"})]
)
def test_a_server_that_works_has_no_problem(start, problems, mode, whom):
    assert problems(start(whole_chart("marker"), mode=mode), **whom) == {}


def test_the_mrn_systems_on_offer_are_shown(ehr, source_of):
    assert (
        MRN_SYSTEM in {check.name: check for check in check_ehr(source_of(ehr), patient_id="marker")}["Patient"].detail
    )


@pytest.mark.parametrize(
    ("kind", "line"), [("Procedure", "Procedure"), ("Binary", "note content"), ("Medication", "Medication")]
)
def test_a_missing_scope_is_named_with_what_to_ask_for(ehr, problems, kind, line):
    ehr.sign_in.denied = {kind}
    found = problems(ehr, patient_id="marker")
    assert set(found) == {"scopes", line}
    assert kind in found["scopes"][1]
    assert found[line][0] is Health.FAILED and f"system/{kind}.read" in found[line][1]


@pytest.mark.parametrize(
    ("answer", "health", "words"),
    [
        (
            page(outcome("suppressed", diagnostics="Client not authorized for Condition - Genomics.")),
            Health.WARNING,
            "Genomics",
        ),
        (page(condition("1", "other")), Health.WARNING, "other patients"),
        (page(total=3), Health.FAILED, "0 of 3"),
        (Response(500), Health.FAILED, "kept failing"),
    ],
)
def test_a_search_that_is_not_whole_is_shown(ehr, problems, answer, health, words):
    ehr.intercept = at("Condition", answer)
    found_health, detail = problems(ehr, patient_id="marker")["Condition"]
    assert found_health is health and words in detail


def test_a_server_that_lists_nobody_asks_for_a_patient(ehr, problems):
    assert "--patient" in problems(ehr)["Patient"][1]


def test_nothing_is_tried_after_a_failed_sign_in(ehr, source_of):
    ehr.intercept = at("token", Response(401))
    assert [(check.name, check.health) for check in check_ehr(source_of(ehr))] == [("sign-in", Health.FAILED)]
