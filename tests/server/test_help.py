"""The help, the man pages, the completions, `impel doctor`, and how typed names and units are read."""

import json
import os
import re
import subprocess

import pytest


@pytest.fixture(scope="module")
def helps(impel):
    commands = re.findall(r"^  ([a-z]+)  ", impel("help").stdout, re.M)
    assert {"compare", "doctor", "help"} <= set(commands)
    return {command: impel(command, "--help").stdout for command in commands}


def flags_in(text):
    return set(",".join(re.findall(r"^  (-\S+)", text, re.M)).split(",")) - {"-h"}


def test_each_command_has_help_and_examples_with_real_flags(impel, helps):
    for command, text in helps.items():
        assert impel("help", command).stdout == text
        examples = text.partition("Examples:\n")[2]
        assert f"impel {command}" in examples
        assert set(re.findall(r" (--?[a-z][\w-]*)", re.sub(" -- .*", "", examples))) <= flags_in(text)
    assert '"compare"' in impel("help", "compar", code=2).stderr


def test_the_man_pages_have_every_flag(build, helps):
    def page(name):
        environment = os.environ | {"MANWIDTH": "200", "LC_ALL": "C"}
        done = subprocess.run(
            ["man", "--warnings", "-M", build / "share/man", name],
            env=environment,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    for command, text in helps.items():
        assert f"impel-{command}(1)" in page("impel")
        assert flags_in(text) - {"--help"} <= set(re.findall(r"-[\w-]+", page(f"impel-{command}")))


@pytest.fixture
def bash(build, tmp_path):
    def complete(*words):
        script = (
            'source "$0"; COMP_WORDS=(impel "$@"); COMP_CWORD=$#; _impel; printf "%s\\n" "${COMPREPLY[@]}"'
        )
        command = ["bash", "-c", script, build / "share/bash-completion/completions/impel", *words]
        return set(subprocess.check_output(command, text=True, cwd=tmp_path).splitlines()) - {""}

    return complete


def test_bash_completes(bash, helps, tmp_path):
    (tmp_path / "my policy.c").touch()
    assert bash("") >= set(helps)
    for command, text in helps.items():
        assert bash(command, "-") == flags_in(text)
    assert bash("compare", "un") == {"unar"}
    assert bash("compare", "--policies", "rehash,ob") == {"rehash,objc4"}
    assert bash("run", "--policy", "=", "my") == {"my policy.c"}
    assert bash("run", "--seed", "") == set()
    assert "unar" in bash("exec", "--", "una")


def test_zsh_completes(build, tmp_path):
    """zsh completes only on a terminal, so its own zpty module types into one."""
    script = r"""zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -u -D; impel() { print -r -- \"GOT<\$*>\" }"
shift
for typed; do
  zpty -w shell "impel $typed"$'\t'; zpty -r shell answer '*GOT<[a-z]*>*'; print -r -- $answer
done"""
    (tmp_path / "result.json").touch()
    typed = {
        "doc": "doctor",
        "compare una": "compare unar",
        "compare --fail-if-s": "compare --fail-if-slower",
        "compare --policies rehash,ob": "compare --policies rehash,objc4",
        "report res": "report result.json",
    }
    printed = subprocess.check_output(
        ["zsh", "-fc", script, "zsh", build / "share/zsh", *typed], text=True, cwd=tmp_path, timeout=120
    )
    assert re.findall(r"GOT<([a-z][^>]*)>", printed) == list(typed.values())


@pytest.mark.parametrize(
    ("arguments", "instead"),
    [
        ("compare hot --csv x", "`impel compare --help` lists the options"),
        ("run hot --runtime libobjc2", "by the path of its library"),
        ("run hot --policy lru", "choices: adaptive"),
        ("frobnicate", "choices: compare"),
    ],
)
def test_nothing_far_off_is_suggested(impel, arguments, instead):
    message = impel(*arguments.split(), code=2).stderr
    assert instead in message and "did you mean" not in message


def test_units_are_read_alike_in_flags_files_and_requests(impel, server, tmp_path):
    def digest(size, time, share):
        text = f"[classes]\noverrides = {share}\n[thresholds]\nmax_cache_bytes = {size}\n"
        text += f'max_cost_p50 = "{time}"\n'
        (tmp_path / "work.toml").write_text(text)
        flags = ["--duration", "10 milliseconds", "--max-worker-memory", "2 gibibytes", "--json", "-"]
        return json.loads(impel("run", tmp_path / "work.toml", *flags).stdout)["workload_digest"]

    plain = digest(65536, "90ms", 0.25)
    assert digest('"64KiB"', "90000 \u03bcs", '"25%"') == digest('"64 kib"', "90000\u00b5s", 0.25) == plain
    (tmp_path / "small.toml").write_text(
        '[classes]\nmethods = 500\n[thresholds]\nmax_cache_bytes = "0.5 KiB"\n'
    )
    assert " is above 512" in impel("run", tmp_path / "small.toml", "--duration", "10ms", code=1).stdout
    order = {
        "workloads": [{"scenario": "hot"}],
        "options": {"policies": ["rehash"], "duration": "2 Milliseconds", "blocks": 1, "margin": "2%"},
    }
    result = server.finish(server.call("POST", "/v1/comparisons", order, status=202).json["id"])["result"]
    assert (result["margin"], result["run_seconds"]) == (0.02, 0.002)


def test_the_doctor_names_each_limit_with_its_remedy(impel, tmp_path):
    def finding(printed, subject):
        return " ".join(re.search(rf"^\w+ +{subject} .*\n(?: .*\n)?", printed, re.M)[0].split())

    usual = impel("doctor").stdout
    assert finding(usual, "C compiler").startswith("ok") and finding(usual, "clang").startswith("ok")
    assert all(finding(usual, subject) for subject in ("rseq", "timer", "CPU limit", "peer"))
    one_core = {min(os.sched_getaffinity(0))}
    with subprocess.Popen(
        ["sh", "-c", "while :; do :; done"], preexec_fn=lambda: os.sched_setaffinity(0, one_core)
    ) as busy:
        try:
            environment = {"PATH": str(tmp_path), "IMPEL_RCU": "epoch"}
            limited = impel(
                "doctor", env=environment, preexec_fn=lambda: os.sched_setaffinity(0, one_core)
            ).stdout
        finally:
            busy.kill()
    remedies = {
        "rseq": "Unset IMPEL_RCU",
        "cores": "two or more",
        "load": "Stop it",
        "C compiler": "Install gcc",
        "clang": "install clang-19",
    }
    for subject, remedy in remedies.items():
        assert re.match(f"LIMIT.*{remedy}", finding(limited, subject))
