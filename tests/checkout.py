"""A checkout of the working tree, as another host's Git would make it."""

import subprocess


def git(*arguments, **options):
    return subprocess.check_output(["git", *map(str, arguments)], text=True, **options)


def awkward_checkout(source, scratch):
    """Made with the line-end settings of Git for Windows, and under umask 077."""
    repository, checkout = scratch / "repository", scratch / "checkout"
    git("init", "--quiet", "--bare", repository)
    git("--git-dir", repository, "--work-tree", source, "add", "--all", cwd=source)
    checkout.mkdir(mode=0o700)
    windows = ["-c", "core.autocrlf=true", "-c", "core.eol=crlf"]
    git(*windows, "--git-dir", repository, "--work-tree", checkout, "checkout-index", "--all", umask=0o077)
    return checkout
