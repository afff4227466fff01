from hypothesis import given
from hypothesis import strategies as st

from agent.web.paths import study_id_in, study_path


@given(st.text("aé ./~%2F?#", min_size=1))
def test_any_study_id_is_one_segment_that_no_proxy_changes(id):
    _, _, segment = study_path(id).split("/")
    assert study_id_in(segment) == id and "%" not in segment and segment.strip(".")
