"""The manual's examples of accounts and of the API, run as they are written."""

import argparse

from tests.agent.hospital import trialsieve
from tests.agent.manual.pages import block_with, run


def curl(client, words, token):
    parser = argparse.ArgumentParser()
    parser.add_argument("-X", default="GET")
    parser.add_argument("-H", action="append")
    parser.add_argument("-d")
    parser.add_argument("url")
    asked = parser.parse_args(word.replace("$TOKEN", token) for word in words[1:])
    return client.request(asked.X, asked.url, headers=dict(each.split(": ") for each in asked.H), content=asked.d)


def test_an_account_is_added_and_changed(clinic):
    run(block_with("docs/accounts.md", "user update"), kim="kit", NCT01234567="BP")
    assert "kit manager password kim@example.org" in " ".join(trialsieve("user", "list").split())


def test_a_token_reads_the_studies_and_sets_a_status(clinic):
    *lines, listing = block_with("docs/api.md", "token add")
    token = run(lines, NCT01234567="BP")[-1].strip()
    assert [study["id"] for study in curl(clinic.desk(), listing, token).json()] == ["BP"]

    (setting,) = block_with("docs/api.md", "-X PUT")
    setting[-1] = setting[-1].replace("/studies/NCT01234567/patients/42", clinic.path("ann"))
    curl(clinic.desk(), setting, token).raise_for_status()
    assert clinic.line("ann").decision.reason == "Moved away"
