import pytest

from agent.opt_outs import load_privacy
from fhir_adapters.privacy import OptOutsUnreadable, PrivacySettings


@pytest.mark.parametrize(
    "content",
    [
        "007\n",
        "MRN\r\n007\r\n",
        "Id;Name;MRN\n1;Ann;007\n",
        "patient,mrn\n007,9\n",
        "FHIR id,MRN\np1,\n,007\n",
        "Patient,FHIR id\nAnn Lee,007\n",
    ],
)
def test_the_list_is_read(tmp_path, content):
    (path := tmp_path / "list.csv").write_text(content)
    privacy = load_privacy(PrivacySettings(opt_out_list=path))
    assert privacy.lists(["007"])
    assert not privacy.lists(["008"])


def test_a_missing_list_stops_the_run(tmp_path):
    with pytest.raises(OptOutsUnreadable, match=r"gone\.csv"):
        load_privacy(PrivacySettings(opt_out_list=tmp_path / "gone.csv"))


def test_a_patient_given_only_by_name_stops_the_run(tmp_path):
    (path := tmp_path / "list.csv").write_text("Patient,MRN\nAnn Lee,007\nBo Li,\n")
    with pytest.raises(OptOutsUnreadable, match="no id or MRN on line 3"):
        load_privacy(PrivacySettings(opt_out_list=path))
