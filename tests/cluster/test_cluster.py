"""`impel compare --slurm` on Debian's Slurm, in three containers on a network with no way out."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import stand_ins
from stand_ins import docker

NAME = f"impel-cluster-{os.getpid()}"
HOSTS = {"head": "slurmctld", "node1": "slurmd", "node2": "slurmd"}
COUNTS = ["workload", "side", "sends", "misses", "probes", "growths", "flushes", "bytes", "miss_causes"]


def on_head(*command):
    return docker("exec", f"{NAME}-head", *command)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.5)
    return value


def submit(*arguments):
    """Starts it on the head node, and leaves its process id in /tmp/pid there."""
    command = [
        "docker",
        "exec",
        f"{NAME}-head",
        "sh",
        "-c",
        'echo $$ >/tmp/pid; exec impel compare "$@"',
        "sh",
    ]
    return subprocess.Popen(
        [*command, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


@pytest.fixture(scope="module", autouse=True)
def cluster(source, build, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("cluster")
    stand_ins.make_base(scratch)
    context = shutil.copytree(Path(__file__).parent, scratch / "context")
    shutil.copy(source / "packages/run.txt", context)
    subprocess.run(["cpack", "-G", "DEB", "--config", build / "CPackConfig.cmake", "-B", scratch], check=True)
    next(scratch.glob("*.deb")).rename(context / "impel.deb")
    docker("build", "--build-arg", f"BASE_IMAGE={stand_ins.BASE}", "--tag", NAME, context)
    docker("network", "create", "--internal", NAME)
    try:
        for host, daemon in HOSTS.items():
            place = ["--network", NAME, "--network-alias", host, "--hostname", host]
            place += ["--volume", f"{NAME}:/shared files", "--workdir", "/shared files"]
            script = f"mkdir -p /var/spool/{daemon} && runuser -u munge munged && exec {daemon} -D"
            docker("create", "--init", "--name", f"{NAME}-{host}", *place, NAME, "sh", "-c", script)
        docker("start", *(f"{NAME}-{host}" for host in HOSTS))
        wait_for(lambda: on_head("sh", "-c", "sinfo --noheader --format='%D %T' || true") == "2 idle")
        yield
    finally:
        subprocess.run(["docker", "rm", "--force", *(f"{NAME}-{host}" for host in HOSTS)])
        for kind in ("network", "volume", "image"):
            subprocess.run(["docker", kind, "rm", NAME])


def test_ctrl_c_cancels_the_array():
    running = submit("unar", "--blocks", "4000", "--slurm", "4")
    wait_for(lambda: "RUNNING" in on_head("squeue", "--format=%T"))
    on_head("sh", "-c", "kill -INT $(cat /tmp/pid)")
    assert "cancelled" in running.communicate(timeout=60)[0]
    assert running.returncode == 3
    wait_for(lambda: on_head("squeue", "--noheader") == "")


def test_a_shard_that_fails_is_named_with_its_reason():
    running = submit("--policies", "rehash,objc4", "--slurm", "2", "--", "true")
    output = running.communicate(timeout=120)[0]
    assert running.returncode == 3
    assert "ended without a result" in output and "never loaded the runtime" in output
    on_head("sh", "-c", "rm -r impel-slurm-*")


def test_a_lost_node_changes_no_count():
    on_head("cp", "/usr/share/doc/impel/examples/policy.c", "my policy.c")
    sides = ["unar", "category-storm", "--policies", "adaptive,objc4,./my policy.c"]
    running = submit(
        *sides, "--blocks", "60", "--slurm", "4", "--label", "$(id) 'x'", "--json", "spread.json"
    )
    lost = wait_for(lambda: on_head("squeue", "--noheader", "--states=R", "--nodelist=node2", "--format=%i"))
    docker("kill", f"{NAME}-node2")
    output = running.communicate(timeout=900)[0]
    print(output)
    assert running.returncode == 0
    assert "of 4 shards done" in output
    assert "Restarts=1" in on_head("scontrol", "show", "job", lost)
    assert sorted(on_head("ls").splitlines()) == ["my policy.c", "spread.json"]

    spread = json.loads(on_head("cat", "spread.json"))
    local = json.loads(on_head("impel", "compare", *sides, "--counts-only", "--json", "-"))
    assert (spread["blocks"], spread["label"], len(spread["rows"])) == (60, "$(id) 'x'", 6)
    for ours, theirs in zip(spread["rows"], local["rows"], strict=True):
        assert [ours[key] for key in COUNTS] == [theirs[key] for key in COUNTS]
        assert len(ours["measurements"][0]["values_ns"]) == 60
