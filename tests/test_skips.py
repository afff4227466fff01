"""The rule in skips.py, on a small suite in a checkout of its own."""

import pytest

SUITE = """
import pytest

def test_plain(): pass

def test_with_data(shared): assert (shared / "data").is_dir()

def test_with_a_service(): pytest.skip("there is no broker")

@pytest.mark.gpu
def test_with_a_gpu(): pytest.skip("there is no CUDA device")
"""


@pytest.fixture
def run(pytester, monkeypatch):
    checkout = pytester.mkdir("checkout")
    (checkout / "pytest.ini").write_text("[pytest]\naddopts = -ra -p tests.skips\nmarkers = gpu")
    (checkout / "test_suite.py").write_text(SUITE)
    monkeypatch.setenv("CI", "true")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return lambda: pytester.runpytest_inprocess(checkout)


def test_ci_passes_in_a_clone_without_the_data_and_says_what_it_skipped(run):
    result = run()
    result.assert_outcomes(passed=1, skipped=3)
    result.stdout.fnmatch_lines(["SKIPPED*test_suite.py*not in ../shared: see docs/data.md", "SKIPPED*no broker"])
    assert result.ret == 0


def test_beside_the_data_ci_may_skip_only_the_gpu_tests(run, pytester):
    (pytester.mkdir("shared") / "data").mkdir()
    run().assert_outcomes(passed=2, failed=1, skipped=1)


def test_an_empty_folder_does_not_pass_for_a_clone_without_one(run, pytester):
    pytester.mkdir("shared")
    run().assert_outcomes(passed=1, errors=1, failed=1, skipped=1)


def test_a_whole_file_that_is_skipped_fails_too(run, pytester):
    pytester.mkdir("shared")
    (pytester.path / "checkout" / "test_suite.py").write_text("import pytest\npytest.importorskip('no_such_library')")
    run().assert_outcomes(errors=1)


def test_outside_ci_any_test_may_be_skipped(run, pytester, monkeypatch):
    (pytester.mkdir("shared") / "data").mkdir()
    monkeypatch.delenv("CI")
    run().assert_outcomes(passed=2, skipped=2)
