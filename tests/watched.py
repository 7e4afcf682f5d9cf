"""A running `impel exec` or `impel profile`, usually of tests/server/programs/watched.c."""

import contextlib
import http.client
import json
import os
import re
import signal
import subprocess

from served import PATIENCE, Answer


class Watched:
    def __init__(self, impel, *arguments, verb="exec", **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [impel, verb, *map(str, arguments)]
        self.process = subprocess.Popen(command, text=True, process_group=0, **pipes, **options)
        if "--listen" in command:
            announcement = self.process.stderr.readline()
            assert announcement.startswith("impel: listening on http://127.0.0.1:"), announcement
            self.url, self.port = announcement.split()[-1], int(announcement.rpartition(":")[2])

    def line(self):
        return self.process.stdout.readline().strip()

    def await_pause(self, processes=1):
        assert [self.line() for _ in range(processes)] == ["paused"] * processes

    def resume(self, processes=1):
        self.process.stdin.write("." * processes)
        self.process.stdin.flush()

    def get(self, target, method="GET", status=200, **headers):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as link:
            link.request(method, target, headers=headers)
            response = link.getresponse()
            answer = Answer(response.status, response.headers, response.read().decode())
        assert answer.status == status, answer.text
        return answer

    def metrics(self):
        """By name, without "impel_program_" and without the histogram's buckets."""
        found = re.findall(r"^impel_program_(\w+)\{.*\} (\S+)$", self.get("/metrics").text, re.M)
        return {name: json.loads(value) for name, value in found if not name.endswith("_bucket")}

    def finish(self):
        """Closes its input, and gives its exit code and the rest of its standard error."""
        errors = self.process.communicate(timeout=PATIENCE)[1]
        return self.process.returncode, errors

    def stop(self):
        if self.process.returncode is not None:
            return
        try:
            self.finish()
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            raise
