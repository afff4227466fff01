from agent.store.studies import study_version
from model.study import Author
from tests.agent.language_model.ward import STUDY, WARD, approve
from tests.agent.web.clinic import MARKUP, parsed, text
from tests.chat_server import MockChat


def test_the_button_is_there_only_with_a_language_model(clinic):
    assert "language model" not in text(clinic.desk("ada").get("/studies/BP/criteria"))


def test_a_manager_has_the_model_draft_a_plan(ward):
    replies = {
        "rules": {"rules": [{"number": 2, "rule": "paraplegia"}]},
        "outline": {"arms": [], "population": [MARKUP]},
    }
    with MockChat(lambda asked: replies[asked.task]) as chat:
        hospital, clinic = ward(WARD, study=STUDY, language_model={"url": chat.url, "name": "sage"})
        desk = clinic.desk("ada")
        assert "Draft with the language model" in text(desk.get("/studies/BP/criteria"))
        assert "has not been checked" in text(desk.send_form("/studies/BP/draft", version=1))
        approve(hospital.site)
        response = desk.send_form("/studies/BP/draft", version=1)
    assert "drafted 1 rule." in text(response)
    assert "The population: " in text(response)
    assert not parsed(response).xpath("//*[@id='injected']")
    with hospital.site.store.reading() as session:
        assert study_version(session, "BP").study.criteria[1].rule.author == Author.LANGUAGE_MODEL
