"""`make llama-test` runs this. It needs llama.cpp, and a few minutes of one core."""

import pytest

from agent.language_model.approval import record_check
from agent.store.tables.runs import RunState
from agent.store.tables.shared import LanguageModelCheckRow
from model.learned.language_model.task import Use
from tests.agent.hospital import stored_results, trialsieve
from tests.agent.language_model.tiny_model import KEY, llama_server
from tests.agent.language_model.ward import NOTES, STUDY, WARD

pytestmark = pytest.mark.llama


def test_a_tiny_model_fails_the_check_and_harms_no_result(make_hospital, tmp_path):
    with llama_server(tmp_path) as url:
        model = {"url": url, "name": "tiny", "api_key": KEY, "reads_charts": True}
        hospital = make_hospital(WARD, study=STUDY, language_model=model | {"max_tokens": 120, "timeout_seconds": 600})
        store = hospital.site.store
        assert "has not been checked" in hospital.run().warnings
        plain = stored_results(store)

        print(report := trialsieve("language-model", "check", status=1))
        assert "passed  schemas" in report
        assert all(f"FAILED  {name}" in report for name in ("long prompts", "reading charts", "drafting rules"))
        assert "failed its check" in hospital.run().warnings
        assert stored_results(store) == plain

        # Even if it had passed, it could drop nobody.
        with store.reading() as session:
            serves = session.query(LanguageModelCheckRow).one().serves
        record_check(store, hospital.site.settings.language_model, serves=serves, uses=list(Use))
        assert (hospital.run().state, hospital.listed()) == (RunState.DONE, set(NOTES))
        assert any("language model tiny" in result.produced_by for *_, result in stored_results(store).values())
