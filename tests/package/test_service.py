"""The command in the example unit. tests/docker/test_systemd.py runs the whole unit under systemd."""

import configparser

from served import eventually


def test_the_units_command_serves_the_programs_metrics(source, watch):
    unit = configparser.ConfigParser()
    unit.read(source / "examples/watched.service")
    _, command, *flags, dashes, _ = unit["Service"]["ExecStart"].replace(":8480", ":0").split()
    assert (command, dashes) == ("exec", "--")
    watched = watch("busy", *flags)
    eventually(lambda: watched.metrics()["swizzles_total"])
