"""Single sign-on, against an OpenID provider on this machine."""

import pytest
import requests

from agent.store.accounts import add_account, find_account, grant
from agent.store.tables.staff import Role
from tests.agent.web.clinic import text
from tests.agent.web.provider import CLIENT, OTHER_KEY, Provider

JO = "jo@example.org"


@pytest.fixture
def provider():
    provider = Provider()
    provider.claims = {"sub": "1", "email": "Jo@Example.org", "email_verified": True, "preferred_username": "kim"}
    yield provider
    provider.stop()


@pytest.fixture
def with_oidc(make_clinic, provider):
    def make(**changes):
        clinic = make_clinic(web={"url": "http://testserver"}, oidc={"issuer": provider.origin} | CLIENT | changes)
        with clinic.site.store.writing() as session:
            grant(session, add_account(session, JO, Role.VIEWER, password=None), ["BP"])
        return clinic

    return make


def visit_provider(desk):
    """By the sign-in page's link. Returns the address that the provider sends the browser back to."""
    link = desk.page("/studies/BP?view=later").xpath("//a[contains(., 'hospital account')]/@href")[0]
    return requests.get(desk.get(link).headers["location"], allow_redirects=False, timeout=60).headers["location"]


def sign_on(clinic, provider, **claims):
    desk, usual = clinic.desk(), provider.claims
    provider.claims = usual | claims
    response = desk.get(visit_provider(desk))
    provider.claims = usual
    return response


def test_signing_on_leads_to_the_page_that_was_wanted_and_works_once(with_oidc):
    desk = (clinic := with_oidc()).desk()
    callback = visit_provider(desk)
    assert desk.get(callback).headers["location"] == "/studies/BP?view=later"
    assert desk.listed("view=later") == ["dot"]
    assert [(row.actor, row.detail) for row in clinic.audit(action="signed in")] == [(JO, "single sign-on")]
    assert desk.get(callback).status_code == 401


def test_only_the_first_person_to_sign_on_with_a_verified_address_gets_its_account(with_oidc, provider):
    clinic = with_oidc()
    assert "vouched for no email" in text(sign_on(clinic, provider, email_verified=False))
    assert "al@example.org has no single sign-on account" in text(sign_on(clinic, provider, email="al@example.org"))
    assert [sign_on(clinic, provider, sub=subject).status_code for subject in "121"] == [303, 401, 303]
    with clinic.site.store.writing() as session:
        find_account(session, JO).disabled = True
    assert sign_on(clinic, provider).status_code == 401


def test_claims_that_the_token_lacks_are_taken_from_user_info_if_it_is_about_the_same_person(with_oidc, provider):
    clinic, provider.claims = with_oidc(), {"sub": "1"}
    provider.user_info = {"sub": "2", "email": JO, "email_verified": True}
    assert "could not be verified" in text(sign_on(clinic, provider))
    provider.user_info = {"sub": "1", "email": JO, "email_verified": False}
    assert "vouched for no email" in text(sign_on(clinic, provider, email=JO))
    provider.user_info = {"sub": "1", "email": JO, "email_verified": "true"}
    assert sign_on(clinic, provider).status_code == 303


def test_a_directory_that_never_says_verified_is_believed_of_its_own_people(with_oidc, provider):
    clinic, provider.claims = with_oidc(), {"sub": "1", "email": JO}
    for doubt in ({"xms_edov": False}, {"idp": "another-tenant"}):
        assert "vouched for no email" in text(sign_on(clinic, provider, **doubt))
    assert sign_on(clinic, provider).status_code == 303


def test_another_claim_can_name_the_account(with_oidc, provider):
    sign_on(clinic := with_oidc(claim="preferred_username"), provider)
    assert [row.actor for row in clinic.audit(action="signed in")] == ["kim"]


def test_a_token_that_is_not_for_this_sign_on_lets_nobody_in(with_oidc, provider):
    clinic = with_oidc()
    for claims in ({"nonce": "another"}, {"aud": "another"}, {"iss": "another"}, {"exp": 1}):
        assert "could not be verified" in text(sign_on(clinic, provider, **claims)), claims
    provider.key = OTHER_KEY
    assert "could not be verified" in text(sign_on(clinic, provider))
    assert not clinic.audit(action="signed in")


def test_a_sign_on_that_goes_wrong_says_why(with_oidc, provider):
    desk, other = (clinic := with_oidc(client_secret="mistyped")).desk(), clinic.desk()
    visit_provider(other)
    assert "not begun in this browser" in text(other.get(visit_provider(desk)))
    assert "oidc.client_secret" in text(sign_on(clinic, provider))
    provider.claims = {}
    assert "did not let you in" in text(sign_on(clinic, provider))
    provider.down = True
    assert "oidc.issuer" in text(desk.get("/sign-in/oidc"))
