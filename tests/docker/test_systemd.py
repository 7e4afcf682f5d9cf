"""The example unit and the Debian package, under a real systemd in a container."""

import json
import os
import shutil
import subprocess

import pytest
import stand_ins
from served import eventually
from stand_ins import docker

pytestmark = stand_ins.needs_engine

NAME = f"impel-test-systemd-{os.getpid()}"
DOCKERFILE = f"""FROM {stand_ins.BASE}
COPY . /files
RUN apt-get update && apt-get install -y --no-install-recommends systemd /files/*.deb \\
 && install /files/watched_program /files/my-server /usr/local/bin/ \\
 && install -m 644 /files/watched.service /etc/systemd/system/
CMD umount -R /sys/fs/cgroup && exec /lib/systemd/systemd
"""
# The program is busy until its input ends, which this one never does.
SERVER = "#!/bin/sh\nmkfifo /tmp/input$$ && exec watched_program busy <>/tmp/input$$\n"


def inside(*command):
    return subprocess.run(["docker", "exec", NAME, *command], capture_output=True, text=True).stdout.strip()


def state(name):
    return inside("systemctl", "show", "--value", f"--property={name}", "watched")


def counts():
    return json.loads(inside("busybox", "wget", "-qO-", "http://127.0.0.1:8480/v1/program") or "{}")


@pytest.fixture
def systemd(source, build, watched_program, tmp_path):
    stand_ins.make_base(tmp_path)
    context = tmp_path / "context"
    subprocess.run(["cpack", "-G", "DEB", "--config", build / "CPackConfig.cmake", "-B", context], check=True)
    shutil.copy(watched_program, context)
    shutil.copy(source / "examples/watched.service", context)
    (context / "my-server").write_text(SERVER)
    (context / "Dockerfile").write_text(DOCKERFILE)
    docker("build", "--tag", NAME, context)
    # systemd mounts the container's own control groups, and a private /tmp for the service.
    may_mount = ["--cgroupns=private", "--cap-add=SYS_ADMIN", "--security-opt=apparmor=unconfined"]
    try:
        docker(
            "run", "--detach", "--name", NAME, "--network=none", "--env=container=docker", *may_mount, NAME
        )
        eventually(lambda: inside("systemctl", "is-active", "multi-user.target") == "active")
        yield
    finally:
        subprocess.run(["docker", "rm", "--force", NAME])
        docker("rmi", NAME)


def test_the_service_is_watched_restarts_and_stops(systemd):
    inside("systemctl", "enable", "--now", "watched")
    eventually(lambda: counts().get("swizzles"))
    first = state("MainPID")
    assert inside("cat", f"/proc/{first}/comm") == "watched_program"
    assert inside("stat", "--format=%u", f"/proc/{first}") != "0"
    assert "impel_program_processes" in inside("busybox", "wget", "-qO-", "http://127.0.0.1:8480/metrics")

    inside("busybox", "kill", "-KILL", first)
    eventually(lambda: state("MainPID") not in ("0", first))
    eventually(lambda: counts().get("swizzles"))
    assert state("NRestarts") == "1"

    inside("systemctl", "stop", "watched")
    assert (state("ActiveState"), state("Result"), counts()) == ("inactive", "success", {})
