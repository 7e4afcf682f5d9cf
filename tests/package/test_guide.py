"""The guide's commands, run in order from an installed copy. The compose test covers its stack."""

import os
import re
import subprocess


def test_the_guides_commands_work(source, build, tmp_path):
    subprocess.run(
        ["cmake", "--install", build, "--prefix", tmp_path / "impel"], check=True, stdout=subprocess.DEVNULL
    )
    (tmp_path / "work").mkdir()
    environment = os.environ | {"PATH": f"{tmp_path}/impel/bin:{os.environ['PATH']}"}
    environment["PKG_CONFIG_PATH"] = f"{tmp_path}/impel/lib/pkgconfig"

    def run(script, code):
        done = subprocess.run(
            ["bash", "-exo", "pipefail", "-c", script],
            cwd=tmp_path / "work",
            env=environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done

    guide = (source / "docs/guide.md").read_text()
    blocks = re.findall(r"^```sh\n(.*?)^```", guide, re.M | re.S)
    commands = [block for block in blocks if not block.startswith(("./dev package", "docker compose"))]
    assert len(commands) == len(blocks) - 2
    script = re.sub(r"(--budget|--duration) \w+", r"\1 2s", "".join(commands))
    # The page on policies of one's own builds the guide's policy by hand.
    script += re.search(r"^cc .*\n", (source / "docs/own-policy.md").read_text(), re.M)[0]
    script += "IMPEL_CACHE_POLICY=$PWD/mine.so:fill=0.5 impel exec -- lsar files.tar >listing.txt\n"
    done = run(script, 0)
    conclusions = re.findall("^(Passed|Undecided): ", done.stdout, re.M)
    assert len(conclusions) == len(re.findall("impel (compare|report|ramp)", script))
    assert "no sends above old" in done.stdout
    assert "mine.so:fill=0.5, rcu" in done.stderr
    assert "frontier" in (tmp_path / "work/sweep.html").read_text()

    # The gate that fails is shown as a session, with part of its output.
    (session,) = re.findall(r"^```console\n(.*?)^```", guide, re.M | re.S)
    typed = re.findall(r"^\$ (.*\n)", session, re.M)
    failed = run(re.search(r"^build\(\) .*\n", guide, re.M)[0] + "".join(typed), 1)
    shown = re.sub(r"^\$ .*\n", "", session, flags=re.M)
    assert " ".join(shown.split()) in " ".join(failed.stdout.split())


def test_every_link_in_the_manual_leads_somewhere(source):
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in [*source.glob("*.md"), *source.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []
