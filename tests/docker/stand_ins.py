"""Images made on this machine, so that the compose test needs no image registry."""

import os
import re
import shutil
import subprocess

import pytest

needs_engine = pytest.mark.skipif(
    not shutil.which("docker") or subprocess.run(["docker", "info"], capture_output=True).returncode != 0,
    reason="there is no Docker engine",
)

BASE = "impel-test/debian:12"
PROMETHEUS = "impel-test/prometheus:debian"
GRAFANA = "impel-test/grafana:late"

# Laid out as the official image is, as far as compose.yaml relies on it.
PROMETHEUS_DOCKERFILE = f"""FROM {BASE}
COPY prometheus /bin/prometheus
RUN install -d -o nobody /prometheus && ln -s /bin/busybox /usr/local/bin/wget
USER nobody
ENTRYPOINT ["/bin/prometheus"]
"""

# Like Grafana, it listens only some time after its container has started.
GRAFANA_DOCKERFILE = f"""FROM {BASE}
STOPSIGNAL SIGKILL
CMD sleep 9 && exec busybox httpd -f -p 3000 -h /media
"""


def docker(*arguments, **options):
    return subprocess.check_output(["docker", *map(str, arguments)], text=True, **options).strip()


def make_base(scratch):
    """Debian from the mirror that this machine's apt uses. It stays in the engine for the next time."""
    if docker("images", "--quiet", BASE):
        return
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Codename: bookworm"]
    mirror = subprocess.check_output(query, text=True).split()[0]
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    root = scratch / "debian"
    try:
        bootstrap = ["debootstrap", "--variant=minbase", "--include=busybox", "bookworm", root, mirror]
        subprocess.run([*as_root, *bootstrap], check=True, stdout=subprocess.DEVNULL)
        pack = [
            "tar",
            "-C",
            root,
            "--exclude=*.deb",
            "--exclude=./usr/share/doc/*",
            "--exclude=./usr/share/locale/*",
        ]
        with subprocess.Popen([*as_root, *pack, "-c", "."], stdout=subprocess.PIPE) as archive:
            docker("import", "-", BASE, stdin=archive.stdout)
    finally:
        subprocess.run([*as_root, "rm", "-rf", "--one-file-system", root], check=True)


def make_prometheus(scratch):
    context = scratch / "prometheus"
    context.mkdir()
    shutil.copy(shutil.which("prometheus"), context)
    (context / "Dockerfile").write_text(PROMETHEUS_DOCKERFILE)
    docker("build", "--tag", PROMETHEUS, context)


def make_grafana():
    docker("build", "--tag", GRAFANA, "-", input=GRAFANA_DOCKERFILE)


def make_impel(scratch, source, build, image):
    """The real Dockerfile, but for its build stage, which takes what has been built here already.

    The image also lacks its health check, as one in the OCI format would.
    """
    context = scratch / "impel"
    for folder in ["docker", "packages"]:
        shutil.copytree(source / folder, context / folder)
    subprocess.run(
        ["cmake", "--install", build, "--prefix", context / "installed"],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    real = (source / "docker/Dockerfile").read_text()
    stage = "FROM scratch AS build\nCOPY installed /opt/impel\n"
    changed, stages = re.subn(r"^FROM \S+ AS build$.*?(?=^FROM )", stage, real, flags=re.M | re.S)
    changed, checks = re.subn(r"^HEALTHCHECK .*\n  CMD .*\n", "", changed, flags=re.M)
    assert (stages, checks) == (1, 1)
    (context / "Dockerfile").write_text(changed)
    docker("build", "--build-arg", f"BASE_IMAGE={BASE}", "--tag", image, context)
