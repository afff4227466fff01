"""The installed command, in a process of its own."""

import gzip
import os
import subprocess
from importlib.metadata import version

import pytest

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


@pytest.mark.parametrize(
    ("option", "name", "limit"),
    [("--study", "s.json.gz", "200 MB"), ("--source", "c.ndjson.gz", "400 times"), ("--patients", "p.csv", "200 MB")],
)
def test_a_file_of_ten_gigabytes_is_refused_within_one_of_memory(tmp_path, option, name, limit):
    (tmp_path / "s.yaml").write_text("id: gout\ninclusion: [Gout]")
    with (tmp_path / name).open("wb") as file:
        if name.endswith(".gz"):
            file.write(gzip.compress(b" " * 10**7) * 1000)
        else:
            file.truncate(10**10)
    options = {"--study": "s.yaml", "--source": "."} | {option: name}
    command = [BIN / "trialsieve", "screen", *(word for pair in options.items() for word in pair)]
    capped = ["sh", "-c", 'ulimit -d 1000000; exec "$@"', "sh", *command]
    done = subprocess.run(capped, cwd=tmp_path, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}, capture_output=True)
    assert done.returncode == 2
    assert limit in done.stderr.decode()
