"""The installed command, in a process of its own."""

import os
import subprocess
from importlib.metadata import version

from deploy.local.processes import BIN


def run(*arguments, **variables):
    return subprocess.run([BIN / "trialsieve", *arguments], env=os.environ | variables, capture_output=True)


def test_it_tells_its_version():
    assert run("--version").stdout.decode().split() == ["Trialsieve", version("trialsieve")]


def test_redirected_output_is_utf_8_whatever_the_code_page(tmp_path):
    (study := tmp_path / "gout.yaml").write_text("id: gout\ninclusion: [Uric acid ≥ 7 mg/dL]", encoding="utf-8")
    assert "Uric acid ≥ 7" in run("study", "show", study, PYTHONIOENCODING="cp1252").stdout.decode()


def test_bad_input_ends_with_status_2_and_one_line(tmp_path):
    done = run("study", "show", tmp_path / "missing.yaml")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, b"", 1)
