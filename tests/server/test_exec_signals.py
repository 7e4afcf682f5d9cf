"""A watched program's input, output, signals and exit code stay its own."""

import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest
from served import PATIENCE, eventually, free_port, is_alive

QUIET = ("--json", os.devnull)


def without_warning(ending):
    """A shell script loads no runtime, and `impel` says so."""
    return ending[0], re.sub(r"impel: neither .* was seen to load Impel.*\n", "", ending[1])


def test_it_inherits_what_it_would_without_watching(impel):
    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    def seen(*flags):
        with open(os.devnull) as extra:
            options = {"preexec_fn": prepare, "pass_fds": [extra.fileno()], "input": "SigIgn: typed\n"}
            signals = impel(
                "exec", *flags, "--", "grep", "-hE", "^Sig(Blk|Ign)", "/proc/self/status", "-", **options
            )
            return (
                signals.stdout,
                signals.stderr.replace(", so nothing was counted", ""),
                impel("exec", *flags, "--", "ls", "/proc/self/fd", **options).stdout,
            )

    plain = seen()
    assert plain[0].endswith("typed\n")
    assert seen(*QUIET, "--listen", f"127.0.0.1:{free_port()}") == plain


def test_a_reader_sees_it_close_its_output(watch):
    watched = watch(["-c", "echo last; exec >&-; read line; exit 4"], *QUIET, program="sh")
    assert watched.process.stdout.read() == "last\n"
    assert without_warning(watched.finish()) == (4, "")


def test_each_signal_arrives_once(watch):
    watched = watch("signals", *QUIET)
    watched.line()
    # The kernel queues a real-time signal as often as it is sent.
    # The one after it shows that `impel` is idle again.
    for send, number in [
        (os.kill, signal.SIGTERM),
        (os.kill, signal.SIGINT),
        (os.killpg, signal.SIGRTMIN),
        (os.kill, signal.SIGRTMIN + 1),
        (os.kill, signal.SIGRTMIN),
        (os.kill, signal.SIGHUP),
        (os.kill, signal.SIGRTMAX),
    ]:
        send(watched.process.pid, number)
        assert watched.line() == f"{number:d}"
    assert watched.finish() == (0, "")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_ending_impel_ends_the_program(watch, number):
    watched = watch(["-c", "echo $$ $IMPEL_COUNTS_FILE; read line"], *QUIET, program="sh")
    program, counts = watched.line().split()
    watched.process.send_signal(number)
    eventually(lambda: not is_alive(program))
    assert without_warning(watched.finish()) == (-number, "")
    if number == signal.SIGKILL:
        # The next `impel` removes what this one had to leave.
        watch("", *QUIET).finish()
    eventually(lambda: not Path(counts).parent.exists())  # or another test's `impel` is removing it


def test_it_stops_and_continues_as_a_job(watch):
    watched = watch("pause pause _exit 3", *QUIET)
    for send in (os.killpg, os.kill):
        watched.await_pause()
        send(watched.process.pid, signal.SIGTSTP)
        status = eventually(lambda: os.waitpid(watched.process.pid, os.WUNTRACED | os.WNOHANG)[1])
        assert os.WSTOPSIG(status) == signal.SIGTSTP
        send(watched.process.pid, signal.SIGCONT)
        watched.resume()
    assert watched.finish() == (3, "")


def test_at_a_terminal(build):
    ours, theirs = pty.openpty()
    script = "trap 'exit 9' INT; echo ready; read line"
    command = ["setsid", "--ctty", build / "bin/impel", "exec", *QUIET, "--", "sh", "-c", script]
    with (
        subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process,
        open(ours) as screen,
    ):
        assert screen.readline() == "ready\n"
        os.write(ours, b"\x03")
        assert process.wait(PATIENCE) == 9
        assert "nothing was counted" in screen.readline()
    os.close(theirs)
