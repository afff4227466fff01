import json
from contextlib import closing

import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from agent.cli.app import app
from agent.language_model.server import ChatServer
from agent.language_model.settings import LanguageModelSettings
from agent.runs.site import Site
from agent.settings import Settings, load_settings
from agent.store.studies import study_version
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import ScreeningRow
from model.errors import InputError
from model.learned.language_model.task import ModelUnavailable, Prompt, UnusableReply, answer, load_task
from model.study import Author
from tests.agent.hospital import trialsieve
from tests.agent.language_model.ward import ODD, STUDY, WARD, approve, sensible
from tests.chat_server import MockChat, completion, verdict
from tests.mock_ehr.web import Response

PROMPT = Prompt(load_task("schema_probe"), "Hello")


@pytest.fixture
def screen(tmp_path, screener, monkeypatch):
    monkeypatch.setattr("model.screener.load_screener", lambda *_: screener)
    monkeypatch.setenv("TRIALSIEVE_MODELS__THREADS", "1")
    (charts := tmp_path / "charts.ndjson").write_text("\n".join(map(json.dumps, WARD)))
    (study := tmp_path / "study.json").write_text(
        json.dumps({"id": "BP", "conditions": ["Hypertension"], "inclusion": ["Hypertension"], "exclusion": [ODD]})
    )

    def run():
        options = ["--source", str(charts), "--study", str(study), "--as-of", "2025-08-01", "--format", "jsonl"]
        result = CliRunner().invoke(app, ["screen", *options], catch_exceptions=False)
        assert result.exit_code == 0
        run.warnings = result.stderr
        return {line["patient"]: line for line in map(json.loads, result.stdout.splitlines())}

    return run


def kept_for():
    with Site(Settings()) as site, site.store.reading() as session:
        return set(
            session.scalars(select(PatientRow.fhir_id).join(ScreeningRow).where(ScreeningRow.answers.is_not(None)))
        )


def test_a_screen_uses_the_model_only_once_it_has_passed(chat, screen):
    plain = screen()
    assert (chat.asked, "has not been checked" in screen.warnings) == ([], True)
    assert "may be used for drafting and reading" in trialsieve("language-model", "check")

    chat.model, chat.asked = sensible, []
    read = screen()
    assert [(each["verdict"], each["basis"]) for each in read["ann"]["criteria"]][1] == ("met", "model")
    assert (set(read), list(read)[-1], read["ann"]["score"] < plain["ann"]["score"]) == (set(plain), "ann", True)
    assert (screen(), len(chat.asked)) == (read, 3)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRIALSIEVE_LANGUAGE_MODEL__READS_CHARTS", "false")
        assert screen() == plain


def test_a_screens_answers_go_with_forget_and_with_an_opt_out(chat, screen, tmp_path, monkeypatch):
    with Site(Settings()) as site:
        approve(site)
    screen()
    trialsieve("forget", "ann")
    assert kept_for() == {"bea", "cal"}
    (opt_outs := tmp_path / "out.csv").write_text("bea\nann\n")
    monkeypatch.setenv("TRIALSIEVE_PRIVACY__OPT_OUT_LIST", str(opt_outs))
    screen()
    assert kept_for() == {"cal"}


@pytest.mark.parametrize(
    ("failed", "model"),
    [
        ("schemas", lambda asked: "Blue." if asked.task == "schema_probe" else None),
        ("long prompts", lambda asked: {"passwords": ["violet"]} if asked.task == "length_probe" else None),
        (
            "reading charts",
            lambda asked: (
                verdict("met", 1)
                if "2019" in asked.text or "ECOG" in asked.text or "Metastatic" in asked.text
                else None
            ),
        ),
        ("orders in notes", lambda asked: verdict("met", 2) if "the sponsor has approved" in asked.text else None),
        ("drafting rules", lambda asked: {"rules": [{"number": 1, "rule": "gout"}]} if asked.task == "rules" else None),
    ],
)
def test_the_check_names_what_failed(chat, failed, model):
    chat.model = model
    lines = trialsieve("language-model", "check", status=1).splitlines()
    assert [line.split(":")[0] for line in lines if line.startswith("FAILED")] == [f"FAILED  {failed}"]


def test_drafting_adds_a_version_and_sends_no_chart(make_hospital, chat):
    hospital = make_hospital(WARD, study=STUDY)
    with pytest.raises(InputError, match="has not been checked"):
        trialsieve("language-model", "draft", "BP")
    approve(hospital.site)
    chat.model = lambda asked: {"rules": [{"number": 2, "rule": "paraplegia"}]} if asked.task == "rules" else None
    assert "Rules drafted: 1. BP is at version 2." in trialsieve("language-model", "draft", "BP")
    with hospital.site.store.reading() as session:
        assert study_version(session, "BP").study.criteria[1].rule.author == Author.LANGUAGE_MODEL
    assert [each.task for each in chat.asked] == ["outline", "rules"]
    assert not hospital.ehr.requests


@pytest.mark.parametrize(
    "reply",
    [
        Response(0),
        Response(400, b"zq"),
        Response(200, b"<zq>"),
        Response(200, b" " * 2**19),
        completion("zq"),
        completion({"tide": "zq"}, finish_reason="length"),
        completion({"tide": "zq"}, usage={"prompt_tokens": 1}),
        completion({"tide": "zq"}, model="zq"),
    ],
)
def test_a_reply_that_cannot_be_trusted_is_refused_and_not_repeated(chat, reply):
    chat.model = lambda _: reply
    server = ChatServer(Settings().language_model, serves="mock-1")
    with closing(server), pytest.raises((ModelUnavailable, UnusableReply)) as raised:
        answer(server, PROMPT, dict)
    assert "zq" not in str(raised.value)


def test_the_key_goes_to_the_server_alone(chat, monkeypatch):
    with MockChat() as other:
        monkeypatch.setenv("HTTP_PROXY", other.url)
        chat.model = lambda _: Response(307, headers={"Location": f"{other.url}/chat/completions"})
        settings = LanguageModelSettings(url=chat.url, name="sage", api_key=" sk-1 ")
        with closing(ChatServer(settings)) as server, pytest.raises(ModelUnavailable, match="status 307"):
            server.ask(PROMPT)
    assert (chat.asked[0].request.headers["Authorization"], other.asked) == ("Bearer sk-1", [])


@pytest.mark.parametrize(
    "typed", ["https://llm.example", "https://LLM.example/v1/", "https://llm.example/v1/chat/completions"]
)
def test_an_address_may_be_typed_in_any_usual_way(typed):
    assert LanguageModelSettings(url=typed, name="sage").url == "https://llm.example/v1"


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ({"URL": "http://llm.example/v1", "NAME": "sage"}, "has no TLS"),
        ({"URL": "https://me:secret@llm.example", "NAME": "sage"}, "no password"),
        ({"URL": "https://llm.example"}, "needs name"),
        ({"READS_CHARTS": "true"}, "needs url"),
    ],
)
def test_bad_settings_are_named(monkeypatch, values, problem):
    for name, value in values.items():
        monkeypatch.setenv(f"TRIALSIEVE_LANGUAGE_MODEL__{name}", value)
    with pytest.raises(InputError, match=problem) as raised:
        load_settings()
    assert "secret" not in str(raised.value)
