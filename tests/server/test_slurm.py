"""`impel compare --slurm`, with scripts in the place of Slurm's commands. tests/cluster has the real ones."""

import os
import signal
import subprocess

import pytest
from served import PATIENCE, eventually

# As Slurm's do, these two see nothing of the job under a filter, or on another cluster.
IS_HIDDEN = '[ -n "$SQUEUE_USERS$SCANCEL_STATE" ] || [ "$1" != --clusters=far ]'
COMMANDS = {
    "sbatch": """
        while [ "${1#--}" != "$1" ]; do shift; done
        for shard in $RUNS; do SLURM_ARRAY_TASK_ID=$shard sh "$@" >&2; done
        for shard in $DAMAGES; do echo '{' >$3/$shard.json; done
        echo '2 notices from this site'; echo '77;far'""",
    "squeue": f"""
        echo look >>looks; if {IS_HIDDEN}; then exit; fi
        echo 'CLUSTER: far'; for shard in $QUEUED; do echo $shard RUNNING; done""",
    "scancel": f'{IS_HIDDEN} || echo "$2" >>cancelled',
}


@pytest.fixture
def submit(build, tmp_path):
    (folder := tmp_path / "bin").mkdir()
    for name, script in COMMANDS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    filters = {"SBATCH_CLUSTERS": "far", "SQUEUE_USERS": "other", "SCANCEL_STATE": "PENDING"}

    def start(**behaviour):
        return subprocess.Popen(
            [build / "bin/impel", "compare", "hot", "--counts-only", "--slurm", "2"],
            cwd=tmp_path,
            env=os.environ | filters | behaviour | {"PATH": f"{folder}:{os.environ['PATH']}"},
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        )

    return start


def test_a_job_that_succeeds_is_merged_and_leaves_nothing(submit, tmp_path):
    with submit(RUNS="1 2") as running:
        assert running.wait(PATIENCE) == 0
    assert {file.name for file in tmp_path.iterdir()} == {"bin", "looks"}


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_cancels_the_job(submit, tmp_path, ending):
    with submit(QUEUED="1 2") as running:
        assert "2 running" in running.stderr.readline()
        running.send_signal(ending)
        assert running.wait(PATIENCE) == 3
    assert (tmp_path / "cancelled").read_text() == "77\n"
    assert not list(tmp_path.glob("impel-slurm-*"))


def test_a_failed_job_is_cancelled_even_if_the_queue_shows_nothing(submit, tmp_path):
    with submit(RUNS="1", DAMAGES="2") as running:
        assert running.wait(PATIENCE) == 2
    assert (tmp_path / "cancelled").read_text() == "77\n"
    assert list(tmp_path.glob("impel-slurm-*/2.json"))


def test_a_lost_shard_is_looked_for_less_and_less_often(submit, tmp_path):
    with submit(QUEUED="1") as running:
        eventually(lambda: running.poll() == 3)
        assert "shard 2 of Slurm job 77 ended without a result" in running.stderr.read()
    assert (tmp_path / "cancelled").read_text() == "77\n"
    assert len((tmp_path / "looks").read_text().split()) <= 4  # in ten seconds, the first after two
