"""Debian's own programs, unchanged, give the same output on GCC's runtime and on the drop-in."""

import re
import tarfile
import zipfile

import pytest

HEADER = """
/** A shape with <em>straight</em> sides. */
@interface Polygon : NSObject <NSCopying> {
  int sides;
}
/** Returns a polygon with count sides, or nil. See -area. */
+ (id)polygonWithSides:(int)count;
/** The area, if each side is 1. */
- (double)area;
@end
"""

SCRIPT = """
[|
main
    | counts center |
    counts := NSMutableDictionary dictionary.
    1 to: 40 do: [:each | counts setObject: each * each forKey: each description].
    Transcript showLine: (counts objectForKey: '12') description.
    Transcript showLine: (counts allValues valueForKeyPath: '@max.intValue') description.
    [NSArray array objectAtIndex: 3] handler: [:problem | Transcript showLine: problem name].
    center := NSNotificationCenter defaultCenter.
    center addObserver: self selector: #heard: name: 'Ping' object: nil.
    center postNotificationName: 'Ping' object: nil.
    ^self
!
heard: notification
    Transcript showLine: notification name.
    ^self
]
"""


@pytest.fixture
def on_both(run_on, tmp_path):
    """Runs a command in a new folder on each runtime. Returns its output and files, which must agree."""
    # GNUstep finds the home folder without $HOME, so its settings are moved by name.
    settings = tmp_path / "GNUstep.conf"
    settings.write_text(f"GNUSTEP_USER_CONFIG_FILE=\nGNUSTEP_USER_DEFAULTS_DIR={tmp_path}/defaults\n")
    settings.chmod(0o600)

    def run(*command, code=0):
        results = []
        for runtime in ("gcc", "impel"):
            folder = tmp_path / runtime
            folder.mkdir(exist_ok=True)
            done = run_on(runtime, *command, code=code, cwd=folder, GNUSTEP_CONFIG_FILE=settings)
            files = {
                str(path.relative_to(folder)): path.read_bytes()
                for path in folder.rglob("*")
                if path.is_file()
            }
            # A log line begins with the time and the process's number.
            results.append((done.stdout, re.sub(r"(?m)^.*?\[\d+:\d+\] ", "", done.stderr), files))
        assert results[0] == results[1]
        return results[1][0], results[1][2]

    return run


@pytest.fixture(params=["zip", "tar.gz"])
def archive(request, source, tmp_path):
    """The manual as an archive, and its files."""
    files = {f"docs/{path.name}": path for path in sorted(source.glob("docs/*.md"))}
    path = tmp_path / f"docs.{request.param}"
    is_zip = request.param == "zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) if is_zip else tarfile.open(path, "w:gz") as writer:
        for name, file in files.items():
            (writer.write if is_zip else writer.add)(file, name)
    return path, {name: file.read_bytes() for name, file in files.items()}


def test_lsar(on_both, archive):
    path, files = archive
    # In JSON, the entries of a tar file have addresses, which differ from run to run.
    listing, _ = on_both("lsar", "-j" if path.suffix == ".zip" else "-l", path)
    assert re.findall(r"docs/[\w-]+\.md", listing) == list(files)


def test_unar(on_both, archive):
    path, files = archive
    assert on_both("unar", path)[1] == files


def test_unar_with_a_damaged_archive(on_both, archive):
    path, _ = archive
    whole = path.read_bytes()
    path.write_bytes(whole[:5000] + bytes(1000) + whole[6000:])
    assert "failed" in on_both("unar", path, code=1)[0].lower()


def test_autogsdoc(on_both, tmp_path):
    (tmp_path / "Polygon.h").write_text(HEADER)
    _, files = on_both(
        "autogsdoc", "-Project", "Shapes", "-DocumentationDirectory", ".", tmp_path / "Polygon.h"
    )
    assert b"The area, if each side is 1." in files["Polygon.html"]


def test_stexec(on_both, tmp_path):
    (tmp_path / "script.st").write_text(SCRIPT)
    assert on_both("stexec", tmp_path / "script.st")[0].split() == ["144", "1600", "NSRangeException", "Ping"]


def test_a_program_gets_the_policy_that_is_asked_for(run_on, archive):
    def misses(policy):
        done = run_on("impel", "lsar", archive[0], IMPEL_CACHE_POLICY=policy)
        return int(re.search(r"(\d+) misses", done.statistics)[1])

    assert misses("bounded:cap=4") > 2 * misses("always-grow")


def test_a_program_needs_little_more_address_space(on_both, archive):
    assert "docs/" in on_both("sh", "-c", 'ulimit -v 200000 && exec lsar "$0"', archive[0])[0]
