"""Local accounts: their passwords, the limits on guessing, and how sessions end."""

import pytest
from argon2 import PasswordHasher

from agent.store import accounts, throttle
from agent.store.accounts import find_account, hash_password
from agent.web.access import SESSION_COOKIE
from tests.agent.web.clinic import parsed, text

PASSWORD = "crème brûlée for two"


@pytest.fixture(autouse=True)
def cheap_hashes(monkeypatch):
    monkeypatch.setattr(accounts, "_HASHER", PasswordHasher(time_cost=1, memory_cost=64, parallelism=1))


def with_passwords(clinic):
    with clinic.site.store.writing() as session:
        for name in ("kim", "lee"):
            find_account(session, name).password_hash = hash_password(PASSWORD)
    return clinic


@pytest.fixture
def clinic(clinic):
    return with_passwords(clinic)


def sign_in(desk, name="kim", password=PASSWORD, *, wanted="/"):
    return desk.fill_in(desk.page(wanted), "/sign-in", name=name, password=password)


def test_a_new_site_has_no_account_and_says_how_to_make_one(make_clinic):
    desk = make_clinic(filled=False).desk()
    assert "trialsieve user add" in text(desk.page("/"))
    assert sign_in(desk, "admin", "").status_code == 401


def test_signing_in_leads_to_the_page_that_was_wanted_with_a_new_secret(clinic):
    desk = clinic.desk()
    desk.get("/sign-in")
    before = desk.cookies[SESSION_COOKIE]
    response = sign_in(desk, " Kim ", "cre\u0300me bru\u0302le\u0301e for two", wanted="/studies/BP?view=later")
    assert response.headers["location"] == "/studies/BP?view=later" and desk.listed("view=later") == ["dot"]
    assert desk.cookies[SESSION_COOKIE] != before and "HttpOnly" in response.headers["set-cookie"]
    assert [row.actor for row in clinic.audit(action="signed in")] == ["kim"]


def test_a_form_sent_after_the_session_has_ended_leads_back_to_its_page(clinic):
    desk, path = clinic.desk(), clinic.path("ann")
    onward = desk.post(f"{path}/comment", headers={"Referer": f"http://testserver{path}?view=all"}).headers["location"]
    assert sign_in(desk, wanted=onward).headers["location"] == f"{path}?view=all"


def test_signing_in_never_leads_to_another_site(clinic):
    for elsewhere in ("//site.invalid", "/\\site.invalid", "https://site.invalid/"):
        desk = clinic.desk()
        form = {"csrf": desk.page("/").forms[0].fields["csrf"], "name": "kim", "password": PASSWORD}
        assert desk.post("/sign-in", params={"next": elsewhere}, data=form).headers["location"] == "/"


def test_the_form_is_refused_without_its_token(clinic):
    assert clinic.desk().post("/sign-in", data={"name": "kim", "password": PASSWORD}).status_code == 403


def test_every_refusal_reads_the_same_and_a_mistyped_name_is_not_kept(clinic):
    with clinic.site.store.writing() as session:
        find_account(session, "lee").disabled = True
    tries = [("kim", "wrong"), ("lee", PASSWORD), ("ada", ""), (PASSWORD, PASSWORD)]  # ada has no password
    responses = [sign_in(clinic.desk(), *each) for each in tries]
    assert {(each.status_code, text(parsed(each).find_class("alert")[0])) for each in responses} == {
        (401, "The name or the password is wrong.")
    }
    assert [row.actor for row in clinic.audit(action="was refused")] == ["unknown name", "ada", "lee", "kim"]


def test_wrong_passwords_shut_one_account_for_a_while(any_clinic, wait):
    desk = with_passwords(any_clinic).desk()
    assert [sign_in(desk, password="wrong").status_code for _ in range(6)] == [401] * 5 + [429]
    wait(minutes=10)
    assert "Too many wrong passwords" in text(sign_in(desk))
    assert sign_in(any_clinic.desk(), "lee").status_code == 303
    wait(minutes=6)
    assert sign_in(desk).status_code == 303


def test_wrong_passwords_for_many_names_shut_one_address(clinic, monkeypatch):
    monkeypatch.setattr(throttle, "BY_ADDRESS", 3)
    desk = clinic.desk()
    assert [sign_in(desk, name).status_code for name in ("a", "b", "c", "kim")] == [401, 401, 401, 429]
    assert sign_in(clinic.desk(client=("another desk", 1))).status_code == 303


def test_a_session_ends_when_idle_though_a_page_keeps_polling(clinic, wait):
    working, away = clinic.desk("kim"), clinic.desk("kim")
    for _ in range(2):
        wait(minutes=20)
        working.get("/")
        away.get("/studies/BP/progress", headers={"Sec-Fetch-Dest": "empty"})
    assert (working.get("/").status_code, away.get("/").status_code) == (200, 303)


def test_a_session_ends_after_its_hours_however_busy(make_clinic, wait):
    desk, answers = make_clinic(web={"session_hours": 0.9}).desk("kim"), []
    for _ in range(3):
        wait(minutes=20)
        answers.append(desk.get("/").status_code)
    assert answers == [200, 200, 303]


def test_signing_out_ends_the_session_on_the_server(clinic):
    desk = clinic.desk("kim")
    desk.send_form("/sign-out")
    desk.cookies.set(SESSION_COOKIE, desk.secret)
    assert desk.get("/").status_code == 303


def test_a_new_password_needs_the_old_one_and_ends_other_sessions(clinic):
    here, elsewhere, new = clinic.desk(), clinic.desk("kim"), "a longer password"
    sign_in(here)

    def change(current=PASSWORD, new=new, again=new):
        return here.fill_in(here.page("/account"), "/password", current=current, new=new, again=again)

    assert "current password is wrong" in text(change(current="wrong"))
    assert "differ" in text(change(again="another password"))
    assert "12 to 256" in text(change(new="short", again="short"))
    change()
    assert (here.get("/").status_code, elsewhere.get("/").status_code) == (200, 303)
    assert [sign_in(clinic.desk(), password=each).status_code for each in (PASSWORD, new)] == [401, 303]


def test_behind_tls_the_cookie_is_secure(make_clinic):
    response = make_clinic(filled=False, web={"url": "https://testserver"}).desk().get("/sign-in")
    assert response.headers["set-cookie"].startswith("__Host-") and "Secure" in response.headers["set-cookie"]
    assert "max-age" in response.headers["Strict-Transport-Security"]
