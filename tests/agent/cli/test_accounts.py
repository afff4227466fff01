"""The commands that make accounts and tokens, and the one that serves them."""

import subprocess
import sys
from contextlib import contextmanager

import httpx
import lxml.html
import pytest
from typer.testing import CliRunner

from agent.cli.app import app
from agent.store.cohorts import save_cohort
from agent.store.studies import add_study
from fhir_adapters.server.cohort import Cohort
from model.errors import InputError
from tests.agent.hospital import STUDY, trialsieve


def with_password(password, *arguments):
    return CliRunner().invoke(app, ["user", *arguments], input=f"{password}\r\n", catch_exceptions=False).stdout


@pytest.fixture
def study(store):
    with store.writing() as session:
        save_cohort(session, "all", "ehr", Cohort())
        add_study(session, STUDY, cohort="all")


@contextmanager
def serving():
    command = [sys.executable, "-c", "from agent.cli.app import main; main()", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            url = server.stdout.readline().removeprefix("Serving on ").strip()
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, timeout=120) as client:
                yield client
        finally:
            server.terminate()


def sign_in(client, password):
    fields = dict(lxml.html.fromstring(client.get("/sign-in").text).forms[0].fields)
    return client.post("/sign-in", data=fields | {"name": "jdoe", "password": password}).status_code


def test_a_running_server_follows_the_commands(study):
    with serving() as client:
        assert client.get("/").headers["location"] == "/sign-in"
        assert "jdoe: coordinator of BP" in with_password("the first password", "add", "JDoe", "--study", "BP")
        assert (sign_in(client, "the first password"), client.get("/studies/BP").status_code) == (303, 200)

        with_password("the second password", "password", "jdoe")
        assert client.get("/studies/BP").status_code == 303
        assert sign_in(client, "the second password") == 303
        trialsieve("user", "update", "jdoe", "--revoke", "BP")
        assert client.get("/studies/BP").status_code == 404

        client.headers["Authorization"] = f"Bearer {trialsieve('token', 'add', 'jdoe', '--label', 'CTMS').strip()}"
        assert client.get("/api/v1/studies").json() == []
        assert "CTMS" in trialsieve("token", "list")
        trialsieve("token", "revoke", 1)
        assert client.get("/api/v1/studies").status_code == 401

        trialsieve("user", "update", "jdoe", "--disable")
        assert (client.get("/").status_code, sign_in(client, "the second password")) == (303, 401)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["jdoe"], "12 to 256 characters"),
        (["j doe", "--sso"], "one word"),
        (["jdoe", "--sso", "--email", "jdoe"], "not an email address"),
        (["jdoe", "--sso", "--study", "NONE"], "NONE"),
    ],
)
def test_an_account_that_cannot_be_added_says_why_and_is_not_kept(arguments, advice):
    with pytest.raises(InputError, match=advice):
        with_password("short", "add", *arguments)
    assert "There are no accounts" in trialsieve("user", "list")
