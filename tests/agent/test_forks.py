import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

from agent.runs.forks import ForkKilledError, Forks
from model.errors import InputError
from model.learned.encoder.cores import usable_cores

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def where(shared, _):
    return shared, os.getpid(), usable_cores(4)


def refuse(_, task):
    raise InputError(f"no {task}")


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def forks():
    """After the first task, which is done in this process."""
    forks, before = Forks(2), multiprocessing.active_children()
    assert forks.submit(where, "models", None).result() == ("models", os.getpid(), 4)
    yield forks
    forks.retire()
    assert multiprocessing.active_children() == before


def test_later_tasks_go_to_forks_that_use_one_core_each(forks):
    shared, pid, cores = forks.submit(where, "models", None).result()
    assert (shared, pid == os.getpid(), cores) == ("models", False, 1)


def test_one_core_means_no_fork():
    forks = Forks(1)
    assert {forks.submit(where, "", None).result()[1] for _ in range(3)} == {os.getpid()}


@pytest.mark.parametrize(("shared", "epoch"), [("newer models", None), ("models", "someone was forgotten")])
def test_forks_that_hold_something_outdated_are_replaced(forks, shared, epoch):
    old = forks.submit(where, "models", None).result()[1]
    assert {forks.submit(where, shared, None, epoch=epoch).result()[0] for _ in range(3)} == {shared}
    assert old not in {each.pid for each in multiprocessing.active_children()}


def test_an_error_in_a_fork_is_raised_as_itself(forks):
    with pytest.raises(InputError, match="no b"):
        forks.result(forks.submit(refuse, "models", "b"))


def test_a_fork_that_is_killed_is_one_clear_error_and_the_rest_go_one_at_a_time(forks):
    with pytest.raises(ForkKilledError, match="lack of memory"):
        forks.result(forks.submit(die, "models", None))
    assert (forks.room, forks.result(forks.submit(where, "models", None))[1] == os.getpid()) == (1, False)


def test_forks_end_when_their_parent_is_killed():
    script = (
        "import os; from agent.runs.forks import Forks\n"
        "forks = Forks(2); [forks.submit(max, 1, 2).result() for _ in 'ab']; os.kill(os.getpid(), 9)"
    )
    # The forks hold its output open, so this returns only when they have ended too.
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=30).returncode == -signal.SIGKILL
