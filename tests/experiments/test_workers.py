"""`reproduce --jobs 2`, with real processes and real signals."""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from gnnlab.experiments import jobs
from tests.experiments.small_recipes import TINY, kill_worker_after_first_run

TIMEOUT = 120  # seconds; only a hang reaches it


def test_a_killed_worker_is_reported_and_finished_runs_stay_cached(run_reproduce, capsys):
    fatal = replace(TINY, make_graph=kill_worker_after_first_run)
    assert run_reproduce([TINY], [fatal], options="--jobs 2 --save") == 1
    assert "A worker process died" in capsys.readouterr().err
    cached = {path.stem for path in jobs.get_run_directory().iterdir()}
    assert cached == {f"{TINY.digest}-{index}" for index in range(3)} | {f"{fatal.digest}-0"}
    assert os.listdir() == ["cache"]
    assert not multiprocessing.active_children()


@pytest.fixture
def blocked_command(tmp_path):
    """The command in a process group of its own, once both workers are inside a run that never finishes."""
    with subprocess.Popen(
        [sys.executable, "-m", "tests.experiments.small_recipes"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            assert [process.stdout.readline() for _ in range(2)] == ["started\n"] * 2
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


# The workers inherit the command's pipes, so `communicate` returns only when they have exited too.
def test_ctrl_c_terminates_busy_workers(blocked_command):
    os.killpg(blocked_command.pid, signal.SIGINT)
    _, errors = blocked_command.communicate(timeout=TIMEOUT)
    assert blocked_command.returncode == 130
    assert "To resume" in errors
    assert "Traceback" not in errors


def test_workers_exit_when_the_main_process_is_killed(blocked_command):
    blocked_command.kill()
    blocked_command.communicate(timeout=TIMEOUT)
    assert blocked_command.returncode == -signal.SIGKILL
