from datetime import timedelta

from agent.operating.logs import JsonFormatter
from tests.agent.web.clinic import text


def test_an_admin_finds_who_saw_exported_or_decided_on_a_patient(any_clinic):
    kim, ada = any_clinic.desk("kim"), any_clinic.desk("ada")
    any_clinic.desk("vic").get("/studies/BP")
    any_clinic.desk("lee").get(any_clinic.path("bea"))
    kim.fill_in(kim.page(any_clinic.path("ann")), "/status", status="ineligible", reason="Moved to Tulsa")
    kim.send_form("/studies/BP/export", format="csv")

    def found(**fields):
        address = ada.send_form("/audit", **fields).headers["location"]
        page = ada.page(address)
        assert "771" not in address and "Tulsa" not in text(page)
        return [(text(row[1]), text(row[2])) for row in page.xpath("//tbody/tr")]

    assert found(patient=" 00771000 ") == [
        ("kim", "exported de-identified csv"),
        ("kim", "set status ineligible"),
        ("kim", "viewed patient"),
        ("vic", "viewed list review"),
    ]
    assert found(actor="Lee", study="BP", since=any_clinic.today, until=any_clinic.today) == [("lee", "viewed patient")]
    assert found(actor="lee", since=any_clinic.today + timedelta(1)) == found(patient="nobody") == []


def test_the_servers_own_log_names_no_patient_even_when_a_page_fails(clinic, caplog, monkeypatch):
    def fail(chart, *_):
        raise ValueError(chart.patient.name)

    caplog.set_level("INFO", "agent")
    monkeypatch.setattr("agent.web.routes.patient.make_timeline", fail)
    response = clinic.desk("kim").get(f"{clinic.path('ann')}?assignee=Zabriskie")
    logged = "".join(map(JsonFormatter().format, caplog.records))
    assert response.status_code == 500 and "ValueError" in logged
    assert "Zabriskie" not in logged + response.text


def test_a_patient_filter_is_shown_in_the_form_and_goes_when_it_is_cleared(clinic):
    clinic.desk("oli").get(clinic.path("bea"))
    ada = clinic.desk("ada")
    page = ada.page(f"/audit?patients={clinic.key('ann')}")
    assert page.xpath("//input[@name='patient']/@value") == ["00771000"]
    page = ada.page(ada.submit(page, "/audit", patient="", actor="oli").headers["location"])
    assert [text(row[2]) for row in page.xpath("//tbody/tr")] == ["was refused study › patient"]
