"""The guide's commands, run in order from an installed copy. The compose test covers its first job."""

import os
import re
import subprocess


def test_the_guides_commands_work(source, build, tmp_path):
    subprocess.run(
        ["cmake", "--install", build, "--prefix", tmp_path / "impel"], check=True, stdout=subprocess.DEVNULL
    )
    blocks = re.findall(r"^```sh\n(.*?)^```", (source / "docs/guide.md").read_text(), re.M | re.S)
    commands = [block for block in blocks if not block.startswith(("./dev package", "docker compose"))]
    assert len(commands) == len(blocks) - 2
    script = re.sub(r"--budget \w+", "--budget 2s", "".join(commands))
    # The page that the guide ends on builds the same policy by hand.
    script += re.search(r"^cc .*\n", (source / "docs/own-policy.md").read_text(), re.M)[0]
    script += "IMPEL_CACHE_POLICY=$PWD/mine.so:fill=0.5 impel exec -- lsar files.tar >listing.txt\n"
    (tmp_path / "work").mkdir()
    environment = os.environ | {"PATH": f"{tmp_path}/impel/bin:{os.environ['PATH']}"}
    environment["PKG_CONFIG_PATH"] = f"{tmp_path}/impel/lib/pkgconfig"
    done = subprocess.run(
        ["bash", "-exo", "pipefail", "-c", script],
        cwd=tmp_path / "work",
        env=environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    conclusions = re.findall("^(Passed|Undecided): ", done.stdout, re.M)
    assert len(conclusions) == script.count("impel compare") + script.count("impel report")
    assert "mine.so:fill=0.5, rcu" in done.stderr
    assert "frontier" in (tmp_path / "work/sweep.html").read_text()


def test_every_link_in_the_manual_leads_somewhere(source):
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in [source / "README.md", *source.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []
