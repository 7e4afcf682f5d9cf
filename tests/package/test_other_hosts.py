"""What the compose stack needs on other hosts, as far as it can be checked without an engine."""

import pytest
import yaml
from checkout import awkward_checkout


@pytest.fixture(scope="module")
def services(source):
    return yaml.safe_load((source / "docker/compose.yaml").read_text())["services"]


def test_a_checkout_with_crlf_settings_has_the_same_bytes(source, tmp_path):
    checkout = awkward_checkout(source, tmp_path)
    files = [path.relative_to(checkout) for path in checkout.rglob("*") if path.is_file()]
    assert "docker/serve.sh" in map(str, files)
    assert [file for file in files if (checkout / file).read_bytes() != (source / file).read_bytes()] == []


def test_every_mount_from_the_host_is_labelled_for_selinux(services):
    mounts = [mount for service in services.values() for mount in service["volumes"] if mount[0] in "./$"]
    assert mounts
    assert [mount for mount in mounts if "z" not in mount.rpartition(":")[2].split(",")] == []


def test_no_service_waits_for_a_health_check_that_only_an_image_has(services):
    conditions = [
        needs for service in services.values() if isinstance(needs := service.get("depends_on"), dict)
    ]
    awaited = {
        name for needs in conditions for name in needs if needs[name]["condition"] == "service_healthy"
    }
    assert "server" in awaited
    assert [name for name in awaited if "test" not in services[name].get("healthcheck", {})] == []
