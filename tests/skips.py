"""The public data sets, and the rule that CI may skip no test where they are present.

Without them, as in a fresh clone, tests are skipped, and the summary says which and why.
"""

import os
from pathlib import Path

import pytest


def _shared_folder(config) -> Path:
    return config.rootpath.resolve().parent / "shared"


@pytest.fixture(scope="session")
def shared(pytestconfig):
    """The public data sets, which are kept beside the checkout."""
    if not (_shared_folder(pytestconfig) / "data").is_dir():
        pytest.skip("the public data sets are not in ../shared: see docs/data.md")
    return _shared_folder(pytestconfig)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _judged((yield), item)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _judged((yield), collector)


def _judged(report, node):
    is_strict = os.environ.get("CI") and _shared_folder(node.config).exists()
    if report.skipped and is_strict and not node.get_closest_marker("gpu"):
        report.outcome = "failed"
        report.longrepr = f"CI may not skip a test where ../shared exists: {report.longrepr}"
    return report
