import multiprocessing
import os
import signal
import subprocess
import sys
from itertools import count, islice

import pytest

from agent.runs.forks import map_in_forks
from model.errors import InputError, TrialsieveError
from model.learned.encoder.cores import usable_cores

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def test_results_come_in_order():
    assert list(map_in_forks(sum, ([n, 1] for n in range(40)), cores=2)) == list(range(1, 41))


def test_forks_begin_after_the_first_batch_with_work_and_use_one_core_each():
    results = map_in_forks(lambda _: (os.getpid(), usable_cores(4)), ["", "a", "b", "c"], cores=2)
    assert [(pid == os.getpid(), cores) for pid, cores in results] == [(True, 4), (True, 4), (False, 1), (False, 1)]


def test_one_core_means_no_fork():
    assert set(map_in_forks(lambda _: os.getpid(), "abc", cores=1)) == {os.getpid()}


def test_only_a_few_batches_are_read_ahead_and_stopping_early_leaves_no_fork():
    before, numbers = multiprocessing.active_children(), count()
    results = map_in_forks(sum, ([n] for n in numbers), cores=2)
    assert list(islice(results, 3)) == [0, 1, 2]
    results.close()
    assert next(numbers) < 12
    assert multiprocessing.active_children() == before


def test_an_error_in_a_fork_is_raised_as_itself():
    def refuse(batch):
        if batch == "b":
            raise InputError("no b")

    with pytest.raises(InputError, match="no b"):
        list(map_in_forks(refuse, "abc", cores=2))


def test_a_fork_that_is_killed_is_one_clear_error():
    with pytest.raises(TrialsieveError, match="lack of memory"):
        list(map_in_forks(lambda batch: batch == "b" and os.kill(os.getpid(), signal.SIGKILL), "abc", cores=2))


def test_forks_end_when_their_parent_is_killed():
    script = (
        "import os; from agent.runs.forks import map_in_forks\n"
        "for number, _ in enumerate(map_in_forks(len, 'abc', cores=2)):\n"
        "    if number: os.kill(os.getpid(), 9)"
    )
    # The forks hold its output open, so this returns only when they have ended too.
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=30).returncode == -signal.SIGKILL
