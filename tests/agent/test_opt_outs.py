import pytest

from agent.opt_outs import load_privacy
from fhir_adapters.privacy import OptOutsUnreadable, PrivacySettings


@pytest.mark.parametrize("content", ["007\n", "MRN\r\n007\r\n", "Id;Name;MRN\n1;Ann;007\n", "patient,mrn\n007,9\n"])
def test_the_list_is_read(tmp_path, content):
    (path := tmp_path / "list.csv").write_text(content)
    privacy = load_privacy(PrivacySettings(opt_out_list=path))
    assert privacy.lists(["007"])
    assert not privacy.lists(["008"])


def test_a_missing_list_stops_the_run(tmp_path):
    with pytest.raises(OptOutsUnreadable, match=r"gone\.csv"):
        load_privacy(PrivacySettings(opt_out_list=tmp_path / "gone.csv"))
