"""Debian's SOGo, PostgreSQL, memcached and Prometheus, run from a temporary folder on loopback.

The packages are unpacked, not installed, so no system service is made. SOGo and PostgreSQL refuse to run as
root, so root runs them all as `nobody`.
"""

import contextlib
import os
import plistlib
import pwd
import secrets
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import yaml
from caldav_load import PASSWORD, USERS
from served import PATIENCE, children_of, eventually, free_port, is_alive

PACKAGES = ["sogo", "sogo-common", "postgresql-15", "memcached", "prometheus"]
WORKERS = 3
ACCOUNT = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def unpack_packages(root):
    with tempfile.TemporaryDirectory() as downloads:
        subprocess.run(["apt-get", "download", "-qq", *PACKAGES], cwd=downloads, check=True)
        for package in Path(downloads).iterdir():
            subprocess.run(["dpkg", "-x", package, root], check=True)


class Services(contextlib.ExitStack):
    """Servers that share a folder. They are stopped, last first, at the end of the `with` statement."""

    def __init__(self, root, folder):
        super().__init__()
        self.root, self.folder = root, folder
        folder.mkdir(mode=0o700)
        os.chown(folder, ACCOUNT.pw_uid, -1)

    def write(self, name, text):
        path = self.folder / name
        path.touch(mode=0o600)
        path.write_text(text)
        os.chown(path, ACCOUNT.pw_uid, -1)
        return path

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def spawn(self, name, command, variables=None, **options):
        # The death signal ends a server even if the test is killed.
        launcher = ["setpriv", "--pdeathsig=TERM"]
        if os.geteuid() == 0:
            launcher += [f"--reuid={ACCOUNT.pw_uid}", f"--regid={ACCOUNT.pw_gid}", "--clear-groups"]
        own = {"PATH": "/usr/bin:/bin", "HOME": self.folder, "TMPDIR": self.folder, "TZ": "UTC"}
        with (self.folder / f"{name}.log").open("a") as log:
            return subprocess.Popen(
                [*launcher, *command],
                cwd=self.folder,
                env=own | (variables or {}),
                stdout=log,
                stderr=log,
                start_new_session=True,
                **{"stdin": subprocess.DEVNULL} | options,
            )

    def run(self, name, command, text=""):
        with self.spawn(name, command, stdin=subprocess.PIPE, text=True) as process:
            process.communicate(text)
        assert process.returncode == 0, self.log(name)

    def start(self, name, command, is_ready, variables=None, how=signal.SIGTERM):
        """Starts a server that the signal `how` will end."""
        process = self.spawn(name, command, variables)
        self.callback(stop, process, how)
        eventually(lambda: process.poll() is not None or is_ready())
        assert process.poll() is None, self.log(name)
        return process

    def start_postgresql(self):
        """Returns the URL of a database that has only SOGo's table of users."""
        programs, port, password = self.root / "usr/lib/postgresql/15/bin", free_port(), secrets.token_hex()
        account = ["--username=sogo", "--auth=scram-sha-256", f"--pwfile={self.write('password', password)}"]
        self.run("postgresql", [programs / "initdb", "--no-sync", "--encoding=UTF8", *account, "database"])

        postgres = [programs / "postgres", "-D", "database", "--fsync=off", "--jit=off"]
        statements = ["CREATE TABLE users (c_uid text, c_name text, c_password text, c_cn text, mail text)"]
        statements += [
            f"INSERT INTO users VALUES ('{user}', '{user}', '{PASSWORD}', '{user}', '{user}@example.org')"
            for user in USERS
        ]
        single = [postgres[0], "--single", *postgres[1:], "--exit_on_error=on", "postgres"]
        self.run("postgresql", single, "\n".join(statements) + "\n")

        address = ["--listen_addresses=127.0.0.1", f"--port={port}", "--unix_socket_directories="]
        self.start("postgresql", postgres + address, lambda: "ready to accept" in self.log("postgresql"))
        return f"postgresql://sogo:{password}@127.0.0.1:{port}/postgres"

    def start_memcached(self):
        port = free_port()
        command = [self.root / "usr/bin/memcached", "--listen=127.0.0.1", f"--port={port}", "--udp-port=0"]
        self.start("memcached", command, lambda: accepts(port))
        return f"127.0.0.1:{port}"

    def start_sogo(self, *launcher):
        """Starts SOGo, with an empty database and cache of its own. Returns its process and its port."""
        database, port = self.start_postgresql(), free_port()
        users = {"type": "sql", "id": "users", "viewURL": f"{database}/users", "canAuthenticate": "YES"}
        settings = {
            "SOGoUserSources": [users | {"userPasswordAlgorithm": "plain"}],
            "SOGoProfileURL": f"{database}/sogo_user_profile",
            "OCSFolderInfoURL": f"{database}/sogo_folder_info",
            "OCSSessionsFolderURL": f"{database}/sogo_sessions_folder",
            "SOGoMemcachedHost": self.start_memcached(),
            "SOGoAppointmentSendEMailNotifications": "NO",
            "SOGoMailSpoolPath": str(self.folder),
            "WOPort": f"127.0.0.1:{port}",
            "WOWorkersCount": str(WORKERS),
            "WONoDetach": "YES",
            "WOLogFile": "-",
            "WOPidFile": str(self.folder / "sogo.pid"),
        }
        self.write("sogod.plist", plistlib.dumps(settings).decode())
        # GNUstep looks for SOGo's bundles and settings where this file says, and ignores HOME.
        paths = {
            "SYSTEM_LIBRARY": "/usr/lib/GNUstep",
            "LOCAL_LIBRARY": self.root / "usr/lib/GNUstep",
            "USER_DEFAULTS_DIR": self.folder,
            "USER_CONFIG_FILE": "",
        }
        layout = "".join(f"GNUSTEP_{name}={path}\n" for name, path in paths.items())
        variables = {
            "GNUSTEP_CONFIG_FILE": self.write("GNUstep.conf", layout),
            "LD_LIBRARY_PATH": self.root / "usr/lib/sogo",
        }
        command = [*launcher, self.root / "usr/sbin/sogod"]

        def is_ready():
            return self.log("sogo").count("notified the watchdog that we are ready") >= WORKERS

        # Its idle workers take half a minute to notice SIGTERM.
        return self.start("sogo", command, is_ready, variables, signal.SIGKILL), port

    def start_prometheus(self, target):
        """Returns the port of a Prometheus that scrapes `target` four times a second."""
        job = {"job_name": "sogo", "scrape_interval": "250ms", "static_configs": [{"targets": [target]}]}
        config, port = self.write("prometheus.yaml", yaml.dump({"scrape_configs": [job]})), free_port()
        flags = [
            f"--config.file={config}",
            "--storage.tsdb.path=tsdb",
            f"--web.listen-address=127.0.0.1:{port}",
        ]
        self.start("prometheus", [self.root / "usr/bin/prometheus", *flags], lambda: accepts(port))
        return port


def descendants_of(pid):
    return [each for child in children_of(pid) for each in [child, *descendants_of(child)]]


def stop(process, how):
    """Signals a server, and then kills whatever is left of it. Workers leave their parent's process group."""
    if process.poll() is not None:
        return
    family = [process.pid, *descendants_of(process.pid)]
    process.send_signal(how)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(PATIENCE)
    for pid in filter(is_alive, family):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()
    eventually(lambda: not any(map(is_alive, family)))
