import os
import socket
import subprocess
import sys
import time

import pytest

from skyfollow.parallel import Workers


@pytest.mark.parametrize("count", [1, 2])
def test_a_failure_is_an_answer(count):
    answers = dict(Workers(count).map(int, ["1", "x", "3"]))
    assert isinstance(answers.pop("x"), ValueError)
    assert answers == {"1": 1, "3": 3}


def test_a_crash_takes_only_its_own_job():
    crash = "__import__('os')._exit(1)"
    answers = dict(Workers(2).map(eval, [crash, "1", "2", "3"]))
    assert isinstance(answers.pop(crash), ChildProcessError)
    assert answers == {"1": 1, "2": 2, "3": 3}


def test_closing_does_not_wait_for_running_jobs():
    began, answers = time.monotonic(), Workers(2).map(time.sleep, [0, 600])
    assert next(answers) == (0, None)
    answers.close()
    assert time.monotonic() - began < 300


def test_workers_end_when_their_parent_is_killed():
    job = "print('started', flush=True) or __import__('time').sleep(600)"
    code = f"from skyfollow.parallel import Workers; list(Workers(2).map(eval, [{job!r}]))"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        assert parent.stdout.readline().strip() == b"started"
        parent.kill()
        assert parent.communicate(timeout=120)[0] == b""  # the pipe ends when the last process that holds it does


def test_an_address_without_a_cluster_is_refused_at_once():
    before = dict(os.environ)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionError, match="no Ray cluster answers"):
            list(Workers(ray=f"127.0.0.1:{unheard.getsockname()[1]}").map(int, ["1"]))
    with pytest.raises(ValueError, match="host:port, auto or local"):
        list(Workers(ray="cluster").map(int, ["1"]))
    assert os.environ == before
